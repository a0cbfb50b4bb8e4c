"""The three systems side by side on MACCROBAT, and the classic ones' first layers on E3C.

The GNN model is the bundled one, which `make model` trained on the same notes.
"""

import tempfile
import time
from pathlib import Path

from common import benchmark_pack, built

import kgbuild
from kgbuild import models
from kgbuild.models.classic import parse


def cpu_seconds(function, *arguments):
    parse._sentences.cache_clear()
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def main(folder, maccrobat, e3c):
    for system in ("layered", "hybrid", "gnn"):
        model = models.BUNDLED if system == "gnn" else folder / system
        if system != "gnn":
            seconds = cpu_seconds(kgbuild.train, maccrobat[0], model, system)
            print(f"{system}: train {seconds:.0f} s of CPU")
            kgbuild.train(e3c[0], folder / "e3c", system)
            print(system, "on E3C:", kgbuild.evaluate(e3c[1], folder / "e3c")["doc_time_rel"])
        models.load(model)
        print(f"{system}: predict {cpu_seconds(kgbuild.predict, maccrobat[1], model):.1f} s of CPU")
        scores = kgbuild.evaluate(maccrobat[1])
        figures = scores["given_pairs"]["macro_f1"], scores["timeline"]["macro_f1"]
        shown = "{}: given pairs {:.1f}, timeline {:.1f}, closure {:.1f}"
        print(shown.format(system, *figures, scores["closure"]["f1"]), flush=True)
    majority = scores["majority"]
    print(shown.format("Always OVERLAP", *map(majority.get, ("macro_f1", "timeline", "closure"))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack = benchmark_pack(scratch)
        main(
            Path(scratch),
            *([built(c, split, pack) for split in ("train", "test")] for c in ("maccrobat", "e3c")),
        )
