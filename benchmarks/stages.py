"""Each stage's time as a command and as a function, on a small and a larger input.

python benchmarks/stages.py [NEO4J_URI]    (it adds four workspaces to that database)
"""

import sys
import tempfile
from pathlib import Path

from common import DATA, PRIMEKG, VOCABULARIES, command, timed

import kgbuild

INPUTS = {
    "1 note": min((DATA / "maccrobat" / "test").glob("*.ann")),
    "160 notes": DATA / "maccrobat",
}


def stages(notes, pack, folder, uri):
    """For each: its name, the command's arguments, and the same as a call."""
    w, out = folder / "w", folder / "export"
    yield "link", [notes, "-w", w, "--knowledge", pack], lambda: kgbuild.link(notes, w, pack)
    yield "predict", ["-w", w], lambda: kgbuild.predict(w)
    yield "export", ["-w", w, "-o", out], lambda: kgbuild.export(w, out)
    yield "classify", [out, "-o", folder / "c"], lambda: kgbuild.classify(out, folder / "c")
    yield "evaluate", ["-w", w], lambda: kgbuild.evaluate(w)
    yield "status", ["-w", w], lambda: kgbuild.status(w)
    if uri:
        yield "merge", ["-w", w, "--neo4j", uri], lambda: kgbuild.merge(w, uri)
        yield (
            "export",
            ["-w", w, "-o", out, "--neo4j", uri],
            lambda: kgbuild.export(w, out, neo4j=uri),
        )
    w2 = folder / "w2"
    yield "build", [notes, "-w", w2, "--knowledge", pack], lambda: kgbuild.build(notes, w2, pack)


def main(uri=None):
    with tempfile.TemporaryDirectory() as scratch:
        pack = Path(scratch, "pack")
        kgbuild.index(PRIMEKG, VOCABULARIES, pack)
        kgbuild.build(DATA / "maccrobat" / "test", Path(scratch, "warm"), pack)  # The imports.
        for size, notes in INPUTS.items():
            sides = (stages(notes, pack, Path(scratch, size, side), uri) for side in "ab")
            for (name, arguments, _), (_, _, call) in zip(*sides, strict=True):
                label = f"{name} --neo4j" if "--neo4j" in arguments else name
                seconds = command(name, *arguments)[0]
                print(f"{size}, {label}: command {seconds:.1f} s, function {timed(call)[1]:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
