"""Mutates valid input for the parsers that kgbuild has of its own.

python tests/fuzz.py TARGET SECONDS    (test_fuzz.py makes a short, seeded run of each)
"""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from helpers import read_notes

from kgbuild import KgbuildError
from kgbuild.mentions.ties import interpreted
from kgbuild.models.classic.rules import BUILT_IN, read_rules
from kgbuild.records import Grounding, Knowledge, LinkedNote, Mention, Note
from kgbuild.temporal import calendar, patients
from kgbuild.triplets import parser

ODD = [
    *"\t\r\n\0 ;:,.-/[]{}()\"'=#*\\ſİ²٣😷\u2028\u00a0",
    "0",
    "00",
    "-1",
    "99",
    "9" * 5000,
    "",
    "[[",
    "true",
]
DATES = (
    "Admission Date: [**2101-3-4**]\nFever on 29 Feb, 03/04/24 or Jan. 15th, 2024, from "
    "1-May-20 to 12/2019. "
    "Rash 2-3 weeks ago, a 4-day history of cough. Surgery in 2015; on POD #2 and the "
    "third hospital day, "
    "two and a half years later, 36 hours after starting aspirin for ten days. Return in "
    "2 weeks, the day before discharge."
)


def brat(text, folder):
    (folder / "n.txt").write_text("left arm and leg pain")
    (folder / "n.ann").write_bytes(text.encode())
    with suppress(KgbuildError):
        (note,) = read_notes(folder / "n.ann")
        assert all(0 <= m.start < m.end <= len(note.text) for m in note.mentions)


def triplets(text, folder):
    assert all(isinstance(name, str) for found in parser.parse(text, Counter()) for name in found)


def dates(text, folder):
    words = list(re.finditer(r"\w+", text))[::2][:80]
    mentions = tuple(
        Mention(str(n), *word.span(), "event" if n % 3 else "time") for n, word in enumerate(words)
    )
    note = Note(
        "n", "p", text, ("2024-02-29", None, "0001-01-01", "9999-12-31")[len(text) % 4], mentions
    )
    linked = interpreted(LinkedNote(note, (Grounding(),) * len(mentions), Knowledge(), ""))
    calendar.dated_edges(linked)
    for event in patients.timeline([(linked, None)]).events:
        assert (event.earliest or "") <= (event.latest or "~")


def rules(text, folder):
    (folder / "rules.toml").write_bytes(text.encode())
    with suppress(KgbuildError):
        assert all(rule.label for rule in read_rules(folder / "rules.toml"))


TARGETS = {
    "brat": (
        brat,
        "T1\tSign 0 8;17 21\tleft arm pain\nT2\tDate 13 "
        "16\tleg\nE1\tSign:T1\nA1\tPOLARITY E1 NEG\nR1\tBEFORE Arg1:E1 "
        "Arg2:T2\n*\tOVERLAP E1 T2\n",
    ),
    "triplets": (
        triplets,
        '1. [metformin, treats, "diabetes mellitus, type 2"]\n(a, b, [c, d])\n[sepsis, '
        "causes, hypot",
    ),
    "dates": (dates, DATES),
    "rules": (rules, BUILT_IN.read_text().partition("# Model-written")[2][18:500]),
}


def mutated(text, chance):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(chance.choice((1, 2, 4, 16))):
        start = chance.randrange(len(pieces))
        own = (
            [chance.choice(pieces)],
            [chance.choice(ODD)],
            [str(chance.randrange(40))],
            pieces[start : start + 3] * chance.choice((2, 2, 200)),
        )
        pieces[start : start + chance.randrange(3)] = chance.choice(own)
    return "".join(pieces)


def inputs(name, seed):
    chance = random.Random(seed)
    while True:
        yield mutated(TARGETS[name][1], chance)


if __name__ == "__main__":
    name, end, seen, tried = sys.argv[1], time.monotonic() + float(sys.argv[2]), set(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for text in inputs(name, None):
            start, tried = time.process_time(), tried + 1
            try:
                TARGETS[name][0](text, Path(scratch))
                assert tried == 1 or time.process_time() - start < 1, "slow"
            except Exception as error:
                if (kind := (type(error), re.sub(r"\d", "", str(error))[:30])) not in seen:
                    seen.add(kind)
                    print(repr(error)[:200], repr(text), flush=True)
            if time.monotonic() > end:
                sys.exit(f"{name}: {tried:,} inputs, {len(seen)} kinds of failure")
