"""Small inputs, and ways to read results."""

import csv
import json
import re
import socket
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import kgbuild
from kgbuild import notes
from kgbuild.options import ReadingOptions

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "graphs" / "notes.jsonl"
TINY_ENCODER = str(ROOT / "tests" / "formats" / "encoder")  # Random weights, for quick training.
COMMAND = str(Path(sys.executable).with_name("kgbuild"))
FIELDS = ("index", "id", "type", "name", "source")
KG_HEADER = ["relation", "display_relation", *(f"{e}_{f}" for e in "xy" for f in FIELDS)]


def note(marked, **fields):
    """A note from text with its mentions in braces: "{Rash} after {amoxicillin|Medication}"."""
    text, mentions = "", []
    for place, part in enumerate(re.split(r"\{(.*?)\}", marked, flags=re.S)):
        words, _, kind = part.partition("|") if place % 2 else (part, "", "")
        if place % 2:
            span = {"start": len(text), "end": len(text) + len(words), "type": kind or None}
            mentions.append({"id": f"m{len(mentions)}", **span})
        text += words
    return {"text": text, "mentions": mentions, **fields}


def timed_note(marked, **fields):
    """As `note`, with the mentions of type Date as times."""
    row = note(marked, **fields)
    kinds = [{"kind": "time"} if m["type"] == "Date" else {} for m in row["mentions"]]
    return {**row, "mentions": [m | kind for m, kind in zip(row["mentions"], kinds, strict=True)]}


def with_links(label_of, **fields):
    """The sample notes, with a made-up gold link from each mention to the next."""
    return [
        {
            **row,
            "links": [
                {"source": a["id"], "target": b["id"], "relation": label_of(row, b)}
                for a, b in pairwise(row["mentions"])
            ],
            **fields,
        }
        for row in read_jsonl(SAMPLE)
    ]


def by_kind(row, mention):
    return {"Date": "BEFORE", "Medication": "AFTER"}.get(mention["type"], "OVERLAP")


def build(folder, notes, **options):
    kgbuild.build(write_jsonl(folder.with_suffix(".in.jsonl"), notes), folder, **options)
    return exported(folder)


def read_notes(path, skipped=None, **options):
    """As `link` would read them, but stopping at the first bad one."""
    found = []
    for _, each in notes.read_notes(
        [path], ReadingOptions(**options), Counter() if skipped is None else skipped
    ):
        if isinstance(each, Exception):
            raise each
        found.append(each)
    return found


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_csv(path, rows, **dialect):
    with path.open("w", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def write_kg(path, edges):
    return write_csv(path, [KG_HEADER, *([kind, kind, *x, *y] for kind, x, y in edges)])


def exported(workspace):
    output = Path(workspace).with_suffix(".jsonl")
    kgbuild.export(workspace, output, "jsonl")
    return {row["note_id"]: row for row in read_jsonl(output)}


def linked(folder, pack, marked, **options):
    """The exported mentions of one marked-up note."""
    source = write_jsonl(folder / "note.jsonl", [note(marked, note_id="n")])
    kgbuild.link(source, folder / "linked", pack, **options)
    return exported(folder / "linked")["n"]["mentions"]


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in Path(folder).rglob("*") if f.is_file()}


def run(*arguments, **options):
    return subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
