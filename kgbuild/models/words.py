"""A logistic regression over words, types and distances. It trains in seconds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kgbuild.models.documents import DocumentLayer
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Linear, Row, Scores, hashed, label_weights
from kgbuild.models.readers import UNKNOWN, Arrays, Course, Gold, softmax
from kgbuild.records import Note
from kgbuild.temporal.labels import Scheme
from kgbuild.temporal.pairs import drafted_pairs

_IMPLIED_WEIGHT = 0.3
_HABIT_STEPS = (1, 2, 3, 4, 5, 6, 8, 12, 16)


def _named(layout: Layout, side: str, mention: int, scope: int) -> list[str]:
    return [f"{side} {feature}" for feature in layout.own(mention, scope)]


@lru_cache(maxsize=1)
def _hashers(layout: Layout) -> tuple[Callable[..., Row], Callable[..., Row]]:
    """A mention is in many pairs, and a pair is read more than once."""
    own = cache(lambda *which: hashed(_named(layout, *which), bias=False))
    return own, cache(lambda a, b, *distances: hashed(layout.between(a, b, distances)))


def _parts(layout: Layout, pairs: Places) -> Iterator[tuple[Row, Row, Row]]:
    own, between = _hashers(layout)
    for (a, b), distances in zip(pairs, layout.distances(pairs).tolist(), strict=True):
        scope = min(distances[1], 2)
        yield between(a, b, *distances), own("a", a, scope), own("b", b, scope)


def _rows(note: Note, pairs: Places) -> list[Row]:
    return [sorted({*x, *a, *b}) for x, a, b in _parts(Layout(note.text, note.mentions), pairs)]


def _scores(linear: Linear, layout: Layout, pairs: Places) -> Scores:
    rows = [row for parts in _parts(layout, pairs) for row in parts]
    # A mention's row is one object in all of its pairs, and is summed once.
    distinct = {id(row): row for row in rows}
    place = {key: number for number, key in enumerate(distinct)}
    scores = linear.scores(list(distinct.values()))[[place[id(row)] for row in rows]]
    return scores.reshape(len(pairs), 3, scores.shape[1]).sum(1, dtype=np.float32)  # type: ignore[no-any-return]


def _describe(layout: Layout) -> Callable[[int], list[str]]:
    count = len(layout.mentions)
    return lambda place: [
        *layout.own(place, 1),
        *(f"tenth {10 * place // count}", f"from the end {(count - place).bit_length()}"),
        *(f"earlier {word}" for word in layout.own(max(0, place - 3), 1) if word[:3] == "cue"),
    ]


class WordsReader:
    def __init__(self, arrays: Arrays) -> None:
        self._pairs, self.to_document = Linear(arrays["pairs"]), DocumentLayer(_describe, arrays)

    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course) -> Self:
        """On the gold pairs, and with less weight on the near pairs that the gold implies."""
        rows, labels, strengths = [], list[int](), []
        for note in filter(lambda note: note.links, notes):
            gold = Gold(note, course.scheme)
            near = {pair: gold.implied(*pair) for pair in drafted_pairs(note.mentions)}
            taught = {p: label for p, label in {**near, **gold.stated}.items() if label != UNKNOWN}
            rows += _rows(note, list(taught))
            labels += taught.values()
            strengths += [1.0 if pair in gold.stated else _IMPLIED_WEIGHT for pair in taught]
        count = len(course.scheme.labels)
        pairs = Linear.fit(
            rows, labels, label_weights(labels, count, 0.8)[labels] * strengths, count
        )
        return cls({"pairs": pairs.weights, **DocumentLayer.fit(_describe, notes).arrays})

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(arrays)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"pairs": self._pairs.weights, **self.to_document.arrays}

    def read(self, layout: Layout, pairs: Places) -> Scores:
        return _scores(self._pairs, layout, pairs)

    def reasons(self, layout: Layout, a: int, b: int, label: int) -> dict[str, float]:
        (distances,) = layout.distances([(a, b)]).tolist()
        scope = min(distances[1], 2)
        own = _named(layout, "a", a, scope) + _named(layout, "b", b, scope)
        return self._pairs.strongest(layout.between(a, b, distances) + own, label, 8)


class Habits(NamedTuple):
    """Which pairs a corpus links. One timeline can be told by many sets of links, and this is how
    the set that people would have written is chosen."""

    linear: Linear

    @classmethod
    def fit(cls, notes: Sequence[Note], scheme: Scheme) -> "Habits":
        rows, linked = [], []
        for note in filter(lambda note: note.links, notes):
            stated, count = Gold(note, scheme).stated, len(note.mentions)
            near = ((a, a + step) for step in _HABIT_STEPS for a in range(count - step))
            pairs = sorted({*near, *stated})
            rows += _rows(note, pairs)
            linked += [int(pair in stated) for pair in pairs]
        return cls(Linear.fit(rows, linked, [1] * len(rows), 2))

    def __call__(self, layout: Layout, pairs: Places) -> NDArray[np.float64]:
        return softmax(_scores(self.linear, layout, pairs))[:, 1]
