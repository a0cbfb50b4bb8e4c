"""A model trained on E3C's training split, scored on its test split.

python benchmarks/e3c.py [NAME=VALUE ...], with any options of `kgbuild.train`
"""

import sys
import tempfile
from pathlib import Path

from common import benchmark_pack, built, timed

import kgbuild
from kgbuild.cli.output import show_scores

if __name__ == "__main__":
    given = (argument.split("=") for argument in sys.argv[1:])
    options = {name: int(value) if value.isdigit() else value for name, value in given}
    with tempfile.TemporaryDirectory() as scratch:
        pack, model = benchmark_pack(scratch), Path(scratch, "model")
        train, test = (built("e3c", split, pack) for split in ("train", "test"))
        print(f"Trained on E3C in {timed(kgbuild.train, train, model, **options)[1]:.0f} s")
        show_scores(kgbuild.evaluate(test, model), as_json=False)
