"""The hybrid system of D'Souza and Ng (2013): rules, then four SVMs with rich features."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from kgbuild.models.classic import specialists as svm
from kgbuild.models.classic.features import HYBRID, LINGUISTIC, Features
from kgbuild.models.classic.parse import Parsed, parsed_of, pipeline
from kgbuild.models.classic.rules import BUILT_IN, Rule, firing, ranked, read_rules
from kgbuild.models.classic.sequence import SectionTimes
from kgbuild.models.classic.specialists import Example, Specialists
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Scores, hashed
from kgbuild.models.readers import UNKNOWN, Arrays, Course, Gold
from kgbuild.records import Note
from kgbuild.temporal.labels import OVERLAP

_KINDS = (svm.EVENTS, svm.TIMED, svm.NEIGHBOURS, svm.SAME_HEAD)


class Design(NamedTuple):
    """The parts that the paper adds one at a time."""

    specialised: bool = True
    linguistic: bool = True
    rules_as_features: bool = True
    rules_first: bool = True
    classifier: bool = True


class _Pair(NamedTuple):
    kind: str
    features: list[str]
    rules: list[Rule]


def _training_pairs(parsed: Parsed, gold: Gold) -> Iterator[tuple[int, int]]:
    """In a sentence, only adjacent mentions are examples of no relation."""
    last: dict[str, int] = {}
    pairs = set(svm.training_pairs(parsed, gold))
    for place, own in enumerate(parsed.arguments):
        if own.mention.kind == "event":
            pairs.add((last.get(own.head.lemma_.lower(), place), place))
            last[own.head.lemma_.lower()] = place
    for a, b in sorted(pairs):
        together = parsed.arguments[a].sentence == parsed.arguments[b].sentence
        if a < b and (not together or b - a == 1 or gold.implied(a, b) != UNKNOWN):
            yield a, b


class HybridReader:
    def __init__(self, settings: Mapping[str, Any], arrays: Arrays) -> None:
        self._settings, self._design = dict(settings), Design(**settings["design"])
        self._rules = [Rule(**rule) for rule in settings["rules"]]
        self.to_document = SectionTimes(settings["parser"], arrays)
        self._specialists = Specialists(arrays, "pairs ")

    def _describe(self, layout: Layout, pairs: Places) -> Iterator[_Pair]:
        design, parsed = self._design, parsed_of(self._settings["parser"], layout)
        groups = [group for group in HYBRID if design.linguistic or group not in LINGUISTIC]
        features = Features(parsed, groups, svm.document_times(parsed, self.to_document(layout)))
        for pair in pairs:
            kind = svm.kind_of(parsed, *pair)
            if kind not in (svm.EVENTS, svm.TIMED):
                kind = svm.SAME_HEAD if svm.have_one_head(parsed, *pair) else svm.NEIGHBOURS
            rules = firing(self._rules, parsed, *pair)
            named = [f"rule {rule.name}" for rule in rules if design.rules_as_features]
            yield _Pair(kind if design.specialised else _KINDS[0], features(*pair) + named, rules)

    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course, design: Design = Design()) -> Self:  # noqa: B008
        options, labels = course.options, course.scheme.labels
        own = read_rules(Path(options.rules)) if options.rules else []
        # A user's rule replaces a built-in one of the same name.
        rules = list({rule.name: rule for rule in (*read_rules(BUILT_IN), *own)}.values())
        pipeline(options.parser)
        settings = {"parser": options.parser, "labels": labels, "design": design._asdict()}
        arrays = SectionTimes.fit(options.parser, notes).arrays
        reader = cls({**settings, "rules": [rule._asdict() for rule in rules]}, arrays)
        examples, outcomes = [], Counter[tuple[str, str]]()
        for note in filter(lambda note: note.links, notes):
            layout, gold = Layout(note.text, note.mentions), Gold(note, course.scheme)
            pairs = list(_training_pairs(parsed_of(options.parser, layout), gold))
            for pair, seen in zip(pairs, reader._describe(layout, pairs), strict=True):
                label = gold.implied(*pair)
                examples.append(
                    Example(seen.kind, hashed(seen.features), label, pair in gold.stated)
                )
                outcomes.update(
                    (rule.name, labels[label]) for rule in seen.rules if label != UNKNOWN
                )
        arrays |= Specialists.fit(examples, _KINDS, len(labels), "pairs ", 0.5).arrays
        return cls(
            {**settings, "rules": [r._asdict() for r in ranked(rules, outcomes, course.scheme)]},
            arrays,
        )

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(settings, arrays)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return self._settings, {**self.to_document.arrays, **self._specialists.arrays}

    def read(self, layout: Layout, pairs: Places) -> Scores:
        seen = list(self._describe(layout, pairs))
        design = self._design
        labels = self._settings["labels"]
        scores = self._specialists(
            [pair.kind for pair in seen], [hashed(pair.features) for pair in seen]
        )
        if not design.classifier:  # Where no rule fires, the commonest label.
            scores = np.zeros_like(scores)
            scores[:, labels.index(OVERLAP)] = 1
        decided = {}
        for row, pair in enumerate(seen if design.rules_first else ()):
            if rule := next(
                (rule for rule in pair.rules if rule.decides or not design.classifier), None
            ):
                decided[row] = labels.index(rule.label)
        return svm.as_reading(scores, decided)

    def reasons(self, layout: Layout, a: int, b: int, label: int) -> dict[str, float]:
        (pair,) = self._describe(layout, [(a, b)])
        deciding = {
            f"decided by the rule: {r.name}": r.accuracy for r in pair.rules[:1] if r.decides
        }
        return {
            **deciding,
            **self._specialists.linear(pair.kind).strongest(pair.features, label, 8),
        }
