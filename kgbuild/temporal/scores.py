"""Scores, as percentages, from counts that add up over notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgbuild.mentions.sentences import sentences_of
from kgbuild.records import Link, Note
from kgbuild.temporal.labels import LABELS, fold, inverse
from kgbuild.temporal.measures import UNRELATED, Agreement, order_matrix

DISTANCES = ("same sentence", "next sentence", "2 to 4 sentences", "5 or more")
# [..., distance, label, 4]: the answers that are right, all answers, the truths found, all truths.
Counts = NDArray[np.float64]
_SAMPLES = 1000


def _rates(totals: Counts) -> tuple[Counts, Counts, Counts]:
    precision, recall = (100 * totals[..., n] / totals[..., n + 1].clip(1) for n in (0, 2))
    return precision, recall, 2 * precision * recall / (precision + recall).clip(1e-9)


def precision_recall(right: float, answered: float, expected: float) -> dict[str, float]:
    return _described(np.array([right, answered, right, expected], float))


def _described(totals: Counts) -> dict[str, float]:
    return dict(zip(("precision", "recall", "f1"), map(float, _rates(totals)), strict=True))


def headline(counts: Counts, macro: bool) -> Counts:
    """The mean of the labels' F1, or else the F1 of them all together."""
    return _rates(counts.sum(-3))[2].mean(-1) if macro else _rates(counts.sum((-3, -2)))[2]


def resampled(notes: Counts, macro: bool) -> Counts:
    """The score on each bootstrap sample of the notes. The samples are always the same, so two
    systems' can be paired."""
    draws = np.random.default_rng(0).multinomial(
        len(notes), np.ones(len(notes)) / len(notes), _SAMPLES
    )
    return headline(np.tensordot(draws, notes, 1), macro)


def interval(samples: Counts) -> list[float]:
    return list(np.percentile(samples, [2.5, 97.5]).tolist())


def summary(notes: Counts, macro: bool, labels: Sequence[str] = LABELS) -> dict[str, Any]:
    total, name = notes.sum(0), "macro_f1" if macro else "f1"
    overall = _described(total.sum((0, 1)))
    return {
        **(
            {name: float(headline(total, macro)), "accuracy": overall["recall"]}
            if macro
            else overall
        ),
        "interval": interval(resampled(notes, macro)),
        "labels": {
            label: {**_described(own), "pairs": int(own[3])}
            for label, own in zip(labels, total.sum(0), strict=True)
        },
        "distances": {
            distance: {name: float(headline(own[None], macro)), "pairs": int(own[:, 3].sum())}
            for distance, own in zip(DISTANCES, total, strict=True)
            if own[:, 3].any()
        },
    }


class Scorer:
    """Counts for one note. Labels are read in text order."""

    def __init__(self, note: Note) -> None:
        self._note, sentences = note, sentences_of(note.text)
        self._places = {mention.id: place for place, mention in enumerate(note.mentions)}
        self._sentences = np.array([sentences.number(mention.start) for mention in note.mentions])

    def _distance(self, a: Any, b: Any) -> Any:
        return np.digitize(abs(self._sentences[a] - self._sentences[b]), [1, 2, 5])

    def of(self, agreement: Agreement, labels: Sequence[str] = LABELS) -> Counts:
        counts = np.zeros((len(DISTANCES), len(labels), 4))
        for column, links in zip((0, 2), agreement, strict=True):
            for (source, target, label, _), right in links:
                # A found mention that matches none of the gold's has no place of its own.
                ends = [self._places[end] for end in (source, target) if end in self._places]
                a, b = (ends[0], ends[-1]) if ends else (0, 0)
                label = inverse(label) if a > b else label
                if (own := label if label in labels else fold(label)) in labels:
                    counts[self._distance(a, b), labels.index(own), column : column + 2] += right, 1
        return counts

    def given(
        self, gold: Sequence[Link], answers: Sequence[Link], labels: Sequence[str] = LABELS
    ) -> Counts:
        """The two list the same pairs."""
        same = [
            (a.relation == b.relation)
            if len(labels) > len(LABELS)
            else fold(a.relation) == fold(b.relation)
            for a, b in zip(gold, answers, strict=True)
        ]
        return self.of(
            Agreement(list(zip(answers, same, strict=True)), list(zip(gold, same, strict=True))),
            labels,
        )

    def timeline(self, links: Sequence[Link]) -> Counts:
        """Over every pair that the gold's closure relates. No answer costs recall."""
        gold, system = (order_matrix(own, list(self._places)) for own in (self._note.links, links))
        a, b = np.nonzero(np.triu(gold != UNRELATED, 1))
        table = np.zeros((len(DISTANCES), len(LABELS), UNRELATED + 1))
        np.add.at(table, (self._distance(a, b), gold[a, b], system[a, b]), 1)
        right = table.diagonal(axis1=1, axis2=2)
        return np.stack([right, table.sum(1)[:, :UNRELATED], right, table.sum(2)], axis=-1)
