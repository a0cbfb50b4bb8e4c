"""Time and peak memory of each command at 800 and 8,000 unlabelled cases, and on one long note."""

import tempfile
from pathlib import Path

from common import benchmark_pack, command, neo4j_server, unlabelled, write_notes

QUESTION = ("fever", "pneumonia", "--within", 90)


def show(name, size, *arguments):
    print("{}, {}: {:.1f} s, {:.2f} GB".format(name, size, *command(name, *arguments)), flush=True)


def cases(folder, pack, uri, count):
    notes, w = write_notes(folder / "notes.jsonl", unlabelled(count)), folder / f"w{count}"
    show("build", count, notes, "-w", w, "--knowledge", pack)
    show("export", count, "-w", w, "-o", folder / "export")
    show("merge", count, "-w", w, "--neo4j", uri)
    show("view", count, "-w", w, "-o", folder / "pages")
    show("query", count, *QUESTION, "-w", w)


def one_long_note(folder, pack, count):
    words = " ".join(case["text"] for case in unlabelled(1000)).split()[:count]
    notes = write_notes(folder / "notes.jsonl", [{"text": " ".join(words), "date": "2024-01-01"}])
    show(
        "build",
        f"one note of {count} words",
        notes,
        "-w",
        folder / f"long{count}",
        "--knowledge",
        pack,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, neo4j_server(scratch) as address:
        pack = benchmark_pack(scratch)
        for count in (5, 5_000, 50_000):
            one_long_note(Path(scratch), pack, count)
        for count in (800, 8_000):
            cases(Path(scratch), pack, address, count)
