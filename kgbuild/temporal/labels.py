"""The corpora's labels: their inverses, their fold into three, and what they say of end points."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from kgbuild.records import Link

BEFORE, OVERLAP, AFTER = LABELS = ("BEFORE", "OVERLAP", "AFTER")
SIMULTANEOUS, CONTAINS, BEGINS_ON, ENDS_ON = "SIMULTANEOUS", "CONTAINS", "BEGINS-ON", "ENDS-ON"
BEFORE_OVERLAP = "BEFORE_OVERLAP"
DOCUMENT_LABELS = (BEFORE, OVERLAP, BEFORE_OVERLAP, AFTER)  # From an event to its note's date.
# Marks a label read from target to source, where the corpus has no word for that.
INVERTED = "_INV"
_INVERSES = {BEFORE: AFTER, AFTER: BEFORE, OVERLAP: OVERLAP, SIMULTANEOUS: SIMULTANEOUS}
_FOLDS = {
    **dict.fromkeys((BEFORE, BEFORE_OVERLAP, "ENDED_BY", ENDS_ON), BEFORE),
    **dict.fromkeys((OVERLAP, SIMULTANEOUS, "DURING", CONTAINS), OVERLAP),
    **dict.fromkeys((AFTER, "BEGUN_BY", BEGINS_ON), AFTER),
}
_SPELLINGS = {label.replace("-", "_"): label for label in _FOLDS}

# A link's four end points: the source's start and end, then the target's.
A0, A1, B0, B1 = range(4)
Constraint = tuple[int, str, int]
# As Clinical TempEval's scorer reads THYME's labels. The most specific come first.
_INTERVALS: dict[str, tuple[Constraint, ...]] = {
    BEFORE: ((A1, "<", B0),),
    AFTER: ((B1, "<", A0),),
    SIMULTANEOUS: ((A0, "=", B0), (A1, "=", B1)),
    CONTAINS: ((A0, "<", B0), (B1, "<", A1)),
    CONTAINS + INVERTED: ((B0, "<", A0), (A1, "<", B1)),
    BEGINS_ON: ((A0, "=", B0),),
    ENDS_ON: ((A1, "=", B1),),
    OVERLAP: ((A0, "<", B1), (B0, "<", A1)),
}
# In i2b2 and MACCROBAT, OVERLAP is equality, so an event's start can stand for all of it.
_POINTS: dict[str, tuple[Constraint, ...]] = {
    BEFORE: ((A0, "<", B0),),
    AFTER: ((B0, "<", A0),),
    OVERLAP: ((A0, "=", B0),),
}


def spelled(label: str) -> str:
    return _SPELLINGS.get(label.upper().replace("-", "_"), label.upper())


def inverse(label: str) -> str:
    if label.endswith(INVERTED):
        return label.removesuffix(INVERTED)
    return _INVERSES.get(label, label + INVERTED)


def upright(link: Link) -> Link:
    """The same link under a label that the corpus has."""
    if not link.relation.endswith(INVERTED):
        return link
    return Link(link.target, link.source, inverse(link.relation), link.probability)


@lru_cache(256)
def fold(label: str) -> str | None:
    """BEFORE, OVERLAP or AFTER, or None for a label that says nothing known about order."""
    folded = _FOLDS.get(spelled(label.removesuffix(INVERTED)))
    return inverse(folded) if folded and label.endswith(INVERTED) else folded


def is_temporal(label: str) -> bool:
    return fold(label) is not None


@lru_cache(256)
def constraints(label: str, intervals: bool) -> tuple[Constraint, ...]:
    """Empty for an unknown label, which so implies and contradicts nothing."""
    if not intervals:
        return _POINTS.get(fold(label) or "", ())
    for known in (label, spelled(label.removesuffix(INVERTED)), fold(label)):
        if known in _INTERVALS:
            return _INTERVALS[known]
    return ()


def inferable(intervals: bool) -> Iterable[str]:
    return _INTERVALS if intervals else _POINTS


class Scheme(NamedTuple):
    """The labels that a model chooses among. They start with `LABELS` and hold every inverse."""

    labels: tuple[str, ...] = LABELS

    @classmethod
    def of(cls, used: Iterable[str]) -> "Scheme":
        own = {each for label in map(spelled, used) for each in (label, inverse(label))}
        return cls((*LABELS, *sorted(own.difference(LABELS))))

    @property
    def intervals(self) -> bool:
        """Whether OVERLAP is intersection, as in THYME and E3C, and not equality."""
        return not {CONTAINS, BEGINS_ON, ENDS_ON}.isdisjoint(self.labels)

    def name(self, label: str) -> str | None:
        """A gold label in this scheme: itself, or else its fold."""
        return own if (own := spelled(label)) in self.labels else fold(label)

    def links(self, gold: Iterable[Link]) -> list[Link]:
        return [Link(*link[:2], name) for link in gold if (name := self.name(link.relation))]
