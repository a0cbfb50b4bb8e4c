"""The linear model that drafts the patient graph. It trains in seconds, so folds are cheap."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgbuild.errors import KgbuildError
from kgbuild.models.features import Layout
from kgbuild.records import Link, Note, NoteGraph, Pair
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import LABELS
from kgbuild.temporal.pairs import candidate_pairs, gold_labels, gold_pairs, positions

# Features are hashed, so that a saved model holds no list of the notes' words.
_COLUMNS = 1 << 17
_IMPLIED_WEIGHT = 0.3


class Example(NamedTuple):
    pair: Pair
    label: str
    weight: float


def examples(note: Note) -> list[Example]:
    """The gold pairs, and with less weight the candidate pairs whose label the gold implies."""
    labels, closure = gold_labels(note), Closure(note.links)
    stated = [Example(pair, labels[pair], 1.0) for pair in gold_pairs(note) if pair in labels]
    return stated + [
        Example(pair, label, _IMPLIED_WEIGHT)
        for pair in candidate_pairs(note.mentions)
        if pair not in labels and (label := closure.relation(*pair))
    ]


def label_weights(labels: Sequence[str], power: float) -> list[float]:
    """For each of `LABELS`, more for the rare, since the measure counts all three alike."""
    return [(len(labels) / max(1, labels.count(label)) / len(LABELS)) ** power for label in LABELS]


def _columns(layout: Layout, a: int, b: int) -> list[int]:
    """Column 0 is the bias."""
    return sorted({0, *(zlib.crc32(f.encode()) % _COLUMNS for f in layout.features(a, b))})


class Drafter:
    def __init__(self, weights: NDArray[np.float16]) -> None:
        self.weights = weights

    @classmethod
    def fit(cls, notes: Sequence[Note]) -> "Drafter":
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression

        rows: list[list[int]] = []
        learned: list[Example] = []
        for note in notes:
            layout, place = Layout(note.text, note.mentions), positions(note.mentions)
            learned += (own := examples(note))
            rows += [_columns(layout, place[e.pair.source], place[e.pair.target]) for e in own]
        boost = dict(zip(LABELS, label_weights([e.label for e in learned], 0.8), strict=True))
        # One faint example of each label, so that a small corpus or fold may lack any of them.
        rows += [[0]] * len(LABELS)
        targets = [LABELS.index(e.label) for e in learned] + list(range(len(LABELS)))
        strengths = [e.weight * boost[e.label] for e in learned] + [0.1] * len(LABELS)
        used, columns = np.unique(np.concatenate(rows), return_inverse=True)
        bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = csr_array((np.ones(len(columns)), columns.astype(np.int32), bounds))
        fitted = LogisticRegression(C=0.05, max_iter=500).fit(matrix, targets, strengths)
        weights = np.zeros((_COLUMNS, len(LABELS)), np.float16)
        weights[used] = fitted.coef_.T
        weights[0] += fitted.intercept_
        return cls(weights)

    def scores(self, layout: Layout, pairs: Sequence[tuple[int, int]]) -> NDArray[np.float32]:
        """Logits, for pairs of places in text order."""
        sums = [self.weights[_columns(layout, a, b)].sum(0, np.float32) for a, b in pairs]
        return np.array(sums, np.float32).reshape(-1, len(LABELS))

    def draft(self, graph: NoteGraph) -> tuple[Link, ...]:
        pairs, place = candidate_pairs(graph.mentions), positions(graph.mentions)
        layout = Layout(graph.text, graph.mentions)
        odds = np.exp(self.scores(layout, [(place[a], place[b]) for a, b in pairs]))
        return tuple(
            Link(*pair, LABELS[row.argmax()], round(float(row.max() / row.sum()), 4))
            for pair, row in zip(pairs, odds, strict=True)
        )


def out_of_fold(notes: Sequence[Note], folds: int) -> dict[str, Drafter]:
    """For each patient, a drafter that has seen none of that patient's notes."""
    patients = sorted({note.patient_id for note in notes})
    if folds < 2 or len({note.patient_id for note in notes if note.links}) < 2:
        raise KgbuildError(
            "Drafting out of fold needs at least 2 folds and gold links for at least 2 patients. "
            "Link annotated notes into the workspace."
        )
    drafters = {}
    for fold in range(min(folds, len(patients))):
        held_out = set(patients[fold::folds])
        drafter = Drafter.fit([note for note in notes if note.patient_id not in held_out])
        drafters.update(dict.fromkeys(held_out, drafter))
    return drafters
