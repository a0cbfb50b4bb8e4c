"""Whether a patient had one thing before another: definitely, possibly or not."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from math import inf
from typing import Any

from kgbuild.mentions.dates import iso
from kgbuild.temporal.bounds import Bounds
from kgbuild.temporal.labels import AFTER
from kgbuild.views.cohort.occurrences import Occurrence

DEFINITE, POSSIBLE, NO = VERDICTS = ("definite", "possible", "no")
_SIDE = ("", "_date", "_note", "_sentence")
COLUMNS = (
    "patient_id",
    "verdict",
    "basis",
    *(f"{side}{end}" for side in ("first", "second") for end in _SIDE),
    "chain",
)
# The best evidence first.
_BASES = (
    "stated dates",
    "stated dates, uncertain event",
    "predicted order",
    "inferred or vague dates",
    "order unknown",
)
Chain = Callable[[Occurrence, Occurrence], tuple[str, str] | None]


def _gap(a: Sequence[Any], b: Sequence[Any]) -> tuple[float, float]:
    """The fewest and the most days from one to the other."""
    fewest = -inf if None in (b[0], a[1]) else b[0] - a[1]
    return fewest, inf if None in (b[1], a[0]) else b[1] - a[0]


def _evidence(a: Occurrence, b: Occurrence, most: float, chain: Chain) -> tuple[int, str] | None:
    """A place in `_BASES`, and the steps from one to the other."""
    fewest, longest = _gap(a.stated, b.stated)
    if fewest > 0 and longest <= most:
        up_to = {fewest: "", inf: " or more"}.get(longest, f" to {longest:g}")
        days = f"{fewest:g}{up_to}"
        return int(a.uncertain or b.uncertain), f"{a.text} BEFORE {b.text}, by {days} days"
    gaps = [_gap(a.known, b.known)]
    if a.offset and b.offset and (a.note_id, a.offset["origin"]) == (b.note_id, b.offset["origin"]):
        gaps.append(_gap(*((own["low"], own["high"]) for own in (a.offset, b.offset))))
    if any(longest < 0 or fewest > most for fewest, longest in gaps):
        return None
    if found := chain(a, b):
        return None if found[0] == AFTER else (2, found[1])
    return 4 if gaps[0] == (-inf, inf) else 3, ""


@cache
def _dates(bounds: Bounds) -> str:
    earliest, latest = (iso(end) or "" for end in bounds)
    return earliest if earliest == latest else f"{earliest}..{latest}"


def judge(
    first: Sequence[Occurrence], second: Sequence[Occurrence], within: int | None, chain: Chain
) -> tuple[str, ...]:
    """All of `COLUMNS` but the patient, for the pair with the best evidence."""
    best = None
    for a, b in product(first, second):
        if a != b and (found := _evidence(a, b, inf if within is None else within, chain)):
            if best is None or found[0] < best[0]:
                best = (*found, a, b)
            if not found[0]:
                break
    if best is None:
        basis = "not in that order or window" if first and second else "one or both never occur"
        return NO, basis, *[""] * (len(COLUMNS) - 3)
    rank, steps, *pair = best
    sides = (
        cell for own in pair for cell in (own.text, _dates(own.known), own.note_id, own.sentence)
    )
    return POSSIBLE if rank else DEFINITE, _BASES[rank], *sides, steps
