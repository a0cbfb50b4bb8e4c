"""Each stage's time as a command and as a function, on a small and a larger input."""

import tempfile
from pathlib import Path

from common import DATA, benchmark_pack, command, neo4j_server, timed

import kgbuild
from kgbuild.workspace import Workspace

INPUTS = {
    "1 note": min((DATA / "maccrobat" / "test").glob("*.ann")),
    "32 notes": DATA / "maccrobat" / "test",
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
    yield "view", ["-w", w, "-o", folder / "v"], lambda: kgbuild.view(w, folder / "v")
    yield "query", ["fever", "cough", "-w", w], lambda: kgbuild.query(w, "fever", "cough")
    yield "merge", ["-w", w, "--neo4j", uri], lambda: kgbuild.merge(w, uri)
    yield "export", ["-w", w, "-o", out, "--neo4j", uri], lambda: kgbuild.export(w, out, neo4j=uri)
    first = next(Workspace(w).all_notes()).note
    pair = first.note_id, *(mention.id for mention in first.mentions[:2])
    yield "explain", [*pair, "-w", w], lambda: kgbuild.explain(w, *pair)
    yield "forget", [first.patient_id, "-w", w], lambda: kgbuild.forget(w, first.patient_id)
    w2 = folder / "w2"
    yield "build", [notes, "-w", w2, "--knowledge", pack], lambda: kgbuild.build(notes, w2, pack)


def main():
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as scratch, neo4j_server(scratch) as uri:
        pack = benchmark_pack(scratch)
        kgbuild.build(DATA / "maccrobat" / "test", Path(scratch, "warm"), pack)  # The imports.
        for size, notes in INPUTS.items():
            sides = (stages(notes, pack, Path(scratch, size, side), uri) for side in "ab")
            for (name, arguments, _), (_, _, call) in zip(*sides, strict=True):
                label = f"{name} --neo4j" if "--neo4j" in arguments else name
                seconds = command(name, *arguments)[0]
                print(
                    f"{size}, {label}: command {seconds:.1f} s, function {timed(call)[1]:.2f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
