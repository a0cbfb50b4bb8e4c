"""The multilayered system of Lin, Dligach, Miller, Bethard and Savova (2016).

Its layers: each event to the document's time, then narrative containers, then the other relations.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax

from kgbuild.mentions.ties import ANCHORING
from kgbuild.models.classic import specialists as svm
from kgbuild.models.classic.features import LAYERED, Features
from kgbuild.models.classic.parse import Parsed, parsed_of, pipeline
from kgbuild.models.classic.specialists import Example, Specialists
from kgbuild.models.documents import DocumentLayer
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Scores, hashed
from kgbuild.models.readers import UNKNOWN, Arrays, Course, Gold
from kgbuild.records import ADMISSION, CALENDAR, DISCHARGE, Mention, Note
from kgbuild.temporal.labels import CONTAINS, OVERLAP, Scheme

EXPANSION, CLOSURE, RULES = EXTRAS = ("event expansion", "closure", "rules")
_KINDS = (svm.EVENTS, svm.TIMED, svm.NEIGHBOURS, svm.NEIGHBOURS_TIMED)
_AROUND = 2  # Words on each side of an event that a term overlapping it may take in.


def _describe(parser: str, layout: Layout) -> Callable[[int], list[str]]:
    parsed, count = parsed_of(parser, layout), len(layout.mentions)
    features = Features(parsed, LAYERED, svm.document_times(parsed, ()))
    return lambda place: [*features.own(place, ""), f"tenth {10 * place // count}"]


def _expanded(
    note: Note, is_name: Callable[[str], bool]
) -> Iterator[tuple[tuple[Mention, ...], set[int]]]:
    """The note again with events stretched or shrunk to the vocabulary's terms that overlap them.

    There is one copy for each of an event's terms, and with each come the places that changed.
    """
    words = [word.span() for word in re.finditer(r"\w+", note.text)]
    starts = [start for start, _ in words]
    terms = {}
    for place, mention in enumerate(note.mentions):
        first, last = np.searchsorted(starts, [mention.start, mention.end]).tolist()
        if mention.kind == "event" and first < last:
            opens = range(max(0, first - _AROUND), last)
            closes = range(first, min(len(words), last + _AROUND))
            spans = [(words[a][0], words[b][1]) for a in opens[:8] for b in closes[:8] if a <= b]
            terms[place] = [s for s in spans if s != mention[1:3] and is_name(note.text[slice(*s)])]
    for turn in range(max(map(len, terms.values()), default=0)):
        new = {place: own[turn] for place, own in terms.items() if own[turn:]}
        yield (
            tuple(
                Mention(m.id, *new[p], m.kind, m.type) if p in new else m
                for p, m in enumerate(note.mentions)
            ),
            set(new),
        )


def _overlap_by_rule(parsed: Parsed, a: int, b: int) -> bool:
    """Equal times, events with one head word, and admission or discharge with its date."""
    first, second = parsed.arguments[a], parsed.arguments[b]
    if first.time == second.time == CALENDAR:
        return first.days == second.days
    if b - a == 1 and first.sentence == second.sentence and CALENDAR in (first.time, second.time):
        event = second if first.time else first
        return any(ANCHORING[name].search(event.span.text) for name in (ADMISSION, DISCHARGE))
    return svm.have_one_head(parsed, a, b) and second.sentence - first.sentence <= 1


class LayeredReader:
    def __init__(self, settings: Mapping[str, Any], arrays: Arrays) -> None:
        self._settings, self._parser = dict(settings), settings["parser"]
        self._groups = [group for group in (*LAYERED, *EXTRAS) if group not in settings["without"]]
        labels = settings["labels"]
        # In a corpus with no CONTAINS, an event inside a time or another event OVERLAPs it.
        self._containers = [n for n, x in enumerate(labels) if x.startswith(CONTAINS)] or [
            labels.index(OVERLAP)
        ]
        self.to_document = DocumentLayer(partial(_describe, self._parser), arrays)
        self._second = Specialists(arrays, "containers ")
        self._third = Specialists(arrays, "others ")

    def _features(self, layout: Layout) -> tuple[Parsed, Features]:
        parsed = parsed_of(self._parser, layout)
        return parsed, Features(
            parsed, self._groups, svm.document_times(parsed, self.to_document(layout))
        )

    def _examples(
        self, note: Note, scheme: Scheme, is_name: Callable[[str], bool]
    ) -> Iterator[Example]:
        gold = Gold(note, scheme)
        parsed, features = self._features(Layout(note.text, note.mentions))
        for pair in svm.training_pairs(parsed, gold):
            label = (
                gold.implied(*pair) if CLOSURE in self._groups else gold.stated.get(pair, UNKNOWN)
            )
            yield Example(
                svm.kind_of(parsed, *pair), hashed(features(*pair)), label, pair in gold.stated
            )
        for mentions, changed in _expanded(note, is_name) if EXPANSION in self._groups else ():
            if all(a.start <= b.start for a, b in pairwise(mentions)):
                parsed, features = self._features(Layout(note.text, mentions))
                for pair, label in gold.stated.items():
                    if not changed.isdisjoint(pair):
                        yield Example(
                            svm.kind_of(parsed, *pair), hashed(features(*pair)), label, False
                        )

    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course, without: Sequence[str] = ()) -> Self:
        """`without` names groups of features, or any of `EXTRAS`."""
        pipeline(parser := course.options.parser)
        settings = {"parser": parser, "labels": course.scheme.labels, "without": list(without)}
        arrays = DocumentLayer.fit(partial(_describe, parser), notes).arrays
        reader = cls(settings, arrays)
        examples = [
            e
            for note in notes
            if note.links
            for e in reader._examples(note, course.scheme, course.is_name)
        ]
        inside = {label: number for number, label in enumerate(reader._containers)}
        second = [
            example._replace(label=inside.get(example.label, UNKNOWN)) for example in examples
        ]
        third = [example for example in examples if example.label not in inside]
        arrays |= Specialists.fit(second, _KINDS, len(inside), "containers ", 1).arrays
        arrays |= Specialists.fit(third, _KINDS, len(course.scheme.labels), "others ", 1).arrays
        return cls(settings, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(settings, arrays)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return self._settings, {
            **self.to_document.arrays,
            **self._second.arrays,
            **self._third.arrays,
        }

    def read(self, layout: Layout, pairs: Places) -> Scores:
        parsed, features = self._features(layout)
        kinds = [svm.kind_of(parsed, *p) for p in pairs]
        rows = [hashed(features(*p)) for p in pairs]
        contained = log_softmax(self._second(kinds, rows), axis=1)
        scores = log_softmax(self._third(kinds, rows), axis=1) + contained[:, -1:]
        scores[:, self._containers] = contained[:, :-1]
        overlap = self._settings["labels"].index(OVERLAP)
        ruled = (
            row
            for row, pair in enumerate(pairs)
            if RULES in self._groups and _overlap_by_rule(parsed, *pair)
        )
        return svm.as_reading(scores, dict.fromkeys(ruled, overlap))

    def reasons(self, layout: Layout, a: int, b: int, label: int) -> dict[str, float]:
        parsed, features = self._features(layout)
        layer, own = (
            (self._second, self._containers.index(label))
            if label in self._containers
            else (self._third, label)
        )
        return layer.linear(svm.kind_of(parsed, a, b)).strongest(features(a, b), own, 8)
