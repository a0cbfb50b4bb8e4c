"""A linear SVM for each kind of pair, and the pairs that each learns from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kgbuild.models.classic.parse import Parsed
from kgbuild.models.linear import Linear, Row, Scores, label_weights
from kgbuild.models.readers import UNKNOWN, Arrays, Gold
from kgbuild.records import Attribute
from kgbuild.temporal.documents import by_words

EVENTS, TIMED, NEIGHBOURS, NEIGHBOURS_TIMED, SAME_HEAD = (
    *("event-event", "event-time", "neighbouring", "neighbouring event-time", "same head"),
)
_WIDEST = 30  # Mentions apart, so that a list with no full stop costs no more than prose.
_SHARPNESS = 3  # Brings a margin to about the scale of a logit.


class Example(NamedTuple):
    """`label` is a place in the scheme's labels, or `UNKNOWN` for no relation."""

    kind: str
    row: Row
    label: int
    stated: bool


def have_one_head(parsed: Parsed, a: int, b: int) -> bool:
    first, second = parsed.arguments[a], parsed.arguments[b]
    return (
        first.mention.kind == second.mention.kind == "event"
        and first.head.lemma_.lower() == second.head.lemma_.lower()
    )


def kind_of(parsed: Parsed, a: int, b: int) -> str:
    """A pair that is farther apart than neighbouring sentences goes to their classifier too."""
    first, second = parsed.arguments[a], parsed.arguments[b]
    timed = "time" in (first.mention.kind, second.mention.kind)
    if first.sentence == second.sentence:
        return TIMED if timed else EVENTS
    return NEIGHBOURS_TIMED if timed else NEIGHBOURS


def training_pairs(parsed: Parsed, gold: Gold) -> Iterator[tuple[int, int]]:
    """All pairs in a sentence. Across neighbours: first and last events, and events with times."""
    pairs = set(gold.stated)
    for sentence, members in parsed.members.items():
        ends = {
            m for own in map(parsed.events, (sentence, sentence + 1)) for m in own[:1] + own[-1:]
        }
        both = members + parsed.members.get(sentence + 1, [])
        for place, a in enumerate(members):
            for b in both[place + 1 : place + 1 + _WIDEST]:
                if kind_of(parsed, a, b) != NEIGHBOURS or {a, b} <= ends:
                    pairs.add((a, b))
    return iter(sorted(pairs))


def document_times(parsed: Parsed, learned: Sequence[Attribute]) -> list[str]:
    """For each mention, what the first layer says or, if it had no labels, the default rules."""
    said = defaultdict(list)
    for mention, _, value in learned:
        said[mention].append(value)
    return [
        " ".join(said[own.mention.id]) or by_words(own.context, "note") for own in parsed.arguments
    ]


class Specialists:
    """Scores have a column for each label, then one for no relation."""

    def __init__(self, arrays: Arrays, prefix: str) -> None:
        self.arrays = {name: own for name, own in arrays.items() if name.startswith(prefix)}
        self._prefix = prefix

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        kinds: Sequence[str],
        labels: int,
        prefix: str,
        power: float,
    ) -> "Specialists":
        """Class weights are the inverse of frequency, to this `power`."""
        arrays = {}
        for kind in kinds:
            own = [example for example in examples if example.kind == kind]
            targets = [labels if example.label == UNKNOWN else example.label for example in own]
            # A link that closure added says less than one that the corpus states.
            strengths = label_weights(targets, labels + 1, power)[targets] * [
                1 if e.stated else 0.3 for e in own
            ]
            arrays[prefix + kind] = Linear.fit(
                [e.row for e in own], targets, strengths, labels + 1, 0.01
            ).weights
        return cls(arrays, prefix)

    def linear(self, kind: str) -> Linear:
        return Linear(self.arrays[self._prefix + kind])

    def __call__(self, kinds: Sequence[str], rows: Sequence[Row]) -> Scores:
        scores = np.zeros((len(rows), next(iter(self.arrays.values())).shape[1]), np.float32)
        for kind in set(kinds):
            own = [place for place, each in enumerate(kinds) if each == kind]
            scores[own] = _SHARPNESS * self.linear(kind).scores([rows[place] for place in own])
        return scores


def as_reading(scores: Scores, decided: Mapping[int, int]) -> Scores:
    """The scores as the judge takes them. Rules have `decided` some rows."""
    labels, related = scores[:, :-1].copy(), scores[:, :-1].max(1) - scores[:, -1]
    labels -= labels.mean(1, keepdims=True)
    for row, label in decided.items():
        labels[row, label], related[row] = labels[row].max() + 2, max(related[row], 1)
    return np.hstack([labels, np.zeros_like(labels), related[:, None]])
