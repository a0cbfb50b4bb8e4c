"""What reads a note's text and scores its pairs: an encoder, a linear model, a classic system."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from kgbuild.errors import KgbuildError
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Scores
from kgbuild.options import TrainingOptions
from kgbuild.records import Attribute, Link, Note
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import OVERLAP, Scheme
from kgbuild.temporal.pairs import drafted_pairs, gold_labels

UNKNOWN = -1
CLOSE = "close"  # The reader that is on no panel, since it reads only the pairs asked about.
Arrays = dict[str, NDArray[Any]]
_CLASSES = {
    "words": "words.WordsReader",
    "encoder": "gnn.reader.EncoderReader",
    CLOSE: "gnn.close_reader.CloseReader",
    "layered": "classic.layered.LayeredReader",
    "hybrid": "classic.hybrid.HybridReader",
}


class Course(NamedTuple):
    """How a reader is trained. `is_name` tells a vocabulary's terms. `start` is an encoder's
    tuned weights to begin from, and `scratch` a file to resume from."""

    scheme: Scheme
    options: TrainingOptions
    is_name: Callable[[str], bool] = lambda words: False
    start: Arrays | None = None
    scratch: Path | None = None


class Judged(NamedTuple):
    """For each pair, in text order: the chance that it is related at all, of each label if it
    is, and of each label if someone has asked about it."""

    related: NDArray[np.float64]
    labels: NDArray[np.float64]
    asked: NDArray[np.float64]


class Reader(Protocol):
    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course) -> Self: ...

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self: ...

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """JSON and arrays, which is all that `restore` needs."""

    def read(self, layout: Layout, pairs: Places) -> Scores:
        """A row for each pair, which starts with a score for each label."""

    def to_document(self, layout: Layout) -> list[Attribute]:
        """Each event's relation to the note's date, admission and discharge, as far as learned."""

    def reasons(self, layout: Layout, a: int, b: int, label: int) -> dict[str, float]:
        """The named features that weigh most on one pair, if the reader has such."""


def reader_class(name: str) -> type[Reader]:
    module, _, own = _CLASSES[name].rpartition(".")
    return getattr(import_module(f"kgbuild.models.{module}"), own)  # type: ignore[no-any-return]


def softmax(scores: NDArray[Any]) -> NDArray[np.float64]:
    odds = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(1, keepdims=True)  # type: ignore[no-any-return]


def draft(reader: Reader, scheme: Scheme, layout: Layout) -> tuple[Link, ...]:
    """The patient graph: a first guess at the link from each mention to the next two."""
    pairs, ids = drafted_pairs(layout.mentions), [mention.id for mention in layout.mentions]
    odds = softmax(reader.read(layout, pairs)[:, : len(scheme.labels)])
    return tuple(
        Link(ids[a], ids[b], scheme.labels[label], chance)
        for (a, b), label, chance in zip(
            pairs, odds.argmax(1).tolist(), odds.max(1).round(4).tolist(), strict=True
        )
    )


class Gold:
    """One note's gold, as places in the scheme's labels, or `UNKNOWN`."""

    def __init__(self, note: Note, scheme: Scheme) -> None:
        self._ids, self._numbers = [m.id for m in note.mentions], scheme.labels
        self._closure = Closure(scheme.links(note.links), scheme.intervals, self._ids)
        place = {mention: number for number, mention in enumerate(self._ids)}
        self.stated = {
            (place[a], place[b]): scheme.labels.index(label)
            for (a, b), label in gold_labels(note, scheme).items()
            if place[a] < place[b]
        }

    def implied(self, a: int, b: int) -> int:
        """What is stated, or else follows from it."""
        if (a, b) in self.stated:
            return self.stated[a, b]
        label = self._closure.relation(self._ids[a], self._ids[b])
        if label is None:
            return UNKNOWN
        return self._numbers.index(label if label in self._numbers else OVERLAP)


def folds_of(notes: Sequence[Note], count: int) -> list[set[str]]:
    """The patients of each fold. Those with gold are dealt first, so that every fold has some."""
    taught = sorted({note.patient_id for note in notes if note.links})
    if count < 2 or len(taught) < 2:
        raise KgbuildError(
            "Predicting out of fold needs at least 2 folds and gold links for at least 2 patients. "
            "Link annotated notes into the workspace."
        )
    patients = taught + sorted({note.patient_id for note in notes}.difference(taught))
    count = min(count, len(taught))
    return [set(patients[fold::count]) for fold in range(count)]
