"""Time and peak memory of each command at 800 and 8,000 unlabelled cases, and on one long note."""

import tempfile
from pathlib import Path

import numpy as np
from common import benchmark_pack, command, neo4j_server, unlabelled, write_notes

COUNTS, PROJECTED = (800, 8_000), 1_000_000


def measure(pack, count):
    folder, cases = pack.with_name(str(count)), unlabelled(count, shuffled=True)
    notes, measured = write_notes(pack.with_name("notes.jsonl"), cases), {}
    print(f"{count:,} cases, {sum(len(case['text'].split()) for case in cases):,} words")
    with neo4j_server(folder) as uri:
        for name, *arguments in (
            ("build", notes, "--knowledge", pack),
            ("export", "-o", folder / "export"),
            ("merge", "--neo4j", uri),
            ("view", "-o", folder / "pages"),
            ("query", "fever", "pneumonia", "--within", 90),
        ):
            measured[name] = command(name, *arguments, "-w", folder / "w", memory=True)
            print("  {}: {:.1f} s, {:.2f} GB".format(name, *measured[name]), flush=True)
    sizes = (file.stat().st_size for file in (folder / "w").rglob("*"))
    print(f"  The workspace: {sum(sizes) / 1e6:.0f} MB")
    return measured


def project(small, large):
    print(f"{PROJECTED:,} cases, along the line through those two")
    for name in small:
        seconds = np.polyval(np.polyfit(COUNTS, [small[name][0], large[name][0]], 1), PROJECTED)
        print(f"  {name}: {seconds / 60:,.1f} minutes")


def one_long_note(pack, count):
    words = " ".join(case["text"] for case in unlabelled(1000)).split()[:count]
    note = {"text": " ".join(words), "date": "2024-01-01"}
    notes, workspace = (
        write_notes(pack.with_name("long.jsonl"), [note]),
        pack.with_name(f"w{count}"),
    )
    result = command("build", notes, "-w", workspace, "--knowledge", pack, memory=True)
    print("build, one note of {:,} words: {:.1f} s, {:.2f} GB".format(count, *result), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack = benchmark_pack(Path(scratch))
        for count in (5_000, 50_000):
            one_long_note(pack, count)
        project(*(measure(pack, count) for count in COUNTS))
