"""A model trained on E3C's training split, scored on its test split.

python benchmarks/e3c.py [CHECKPOINT]
"""

import sys
import tempfile
from pathlib import Path

from common import benchmark_pack, built

import kgbuild
from kgbuild.cli.output import show_scores

RUNS = {"The default encoder": {}, "RoBERTa": {"encoder": "FacebookAI/roberta-base", "epochs": 6}}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack, model = benchmark_pack(scratch), Path(scratch, "model")
        train, test = (built("e3c", split, pack) for split in ("train", "test"))
        for name, options in RUNS.items():
            kgbuild.train(train, model, checkpoint=next(iter(sys.argv[1:]), None), **options)
            print(name)
            show_scores(kgbuild.evaluate(test, model), as_json=False)
