"""Each stage's time as a command and as a function, on a small and a larger input."""

import tempfile
from functools import partial
from pathlib import Path

from common import DATA, PRIMEKG, VOCABULARIES, benchmark_pack, command, neo4j_server, timed

import kgbuild
from kgbuild.files import resource
from kgbuild.workspace import Workspace

SMALL = sorted((DATA / "maccrobat" / "test").glob("*.ann"))[:2]
INPUTS = {"2 notes": SMALL, "160 notes": [DATA / "maccrobat"]}
UNUSED = "http://127.0.0.1:18888"  # A dry run sends nothing. throughput.py times the real thing.


def stages(notes, pack, folder, uri):
    """For each: its name, the command's arguments, and the same as a call."""
    w, out = folder / "w", folder / "export"
    yield "link", [*notes, "-w", w, "--knowledge", pack], lambda: kgbuild.link(notes, w, pack)
    dry = ["-w", w, "--endpoint", UNUSED, "--dry-run"]
    yield "generate", dry, lambda: kgbuild.generate(w, UNUSED, dry_run=True)
    yield "predict", ["-w", w], lambda: kgbuild.predict(w)
    yield "export", ["-w", w, "-o", out], lambda: kgbuild.export(w, out)
    yield "classify", [out, "-o", folder / "c"], lambda: kgbuild.classify(out, folder / "c")
    yield "evaluate", ["-w", w], lambda: kgbuild.evaluate(w)
    taught = ["-w", w, "-o", folder / "m", "--system", "hybrid"]
    yield "train", taught, lambda: kgbuild.train(w, folder / "m", "hybrid")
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
    yield "build", [*notes, "-w", w2, "--knowledge", pack], lambda: kgbuild.build(notes, w2, pack)


def show(size, name, arguments, call):
    label = " ".join([name, *(x for x in arguments if x in ("--neo4j", "--dry-run"))])
    seconds = command(name, *arguments)[0], timed(call)[1]
    print("{}, {}: command {:.1f} s, function {:.2f} s".format(size, label, *seconds), flush=True)


def main(folder, uri):
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    pack = benchmark_pack(folder)
    kgbuild.demo()  # A function's time leaves out the imports that most share.
    show("The sample", "demo", [], kgbuild.demo)
    for size, graph, vocab in (
        ("The sample", resource("graphs/kg.csv"), [resource("graphs/terms.csv")]),
        ("The benchmark pack", PRIMEKG, VOCABULARIES),
    ):
        sources = ["--primekg", graph, *(x for path in vocab for x in ("--vocab", path))]
        call = partial(kgbuild.index, graph, vocab, folder / "p")
        show(size, "index", [*sources, "-o", folder / "p"], call)
    for size, notes in INPUTS.items():
        sides = (stages(notes, pack, folder / size / side, uri) for side in "ab")
        for (name, arguments, _), (_, _, call) in zip(*sides, strict=True):
            show(size, name, arguments, call)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, neo4j_server(scratch) as address:
        main(Path(scratch), address)
