"""The classic systems' features, in groups that can be left out one at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any

from kgbuild.models.classic import discourse
from kgbuild.models.classic.parse import Argument, Parsed
from kgbuild.models.layout import CUES

WORDS, TAGS, ATTRIBUTES, DOCUMENT = "words", "part of speech", "attributes", "document time"
TYPES, PATH, TIMES, CUE_WORDS = "semantic type", "dependency path", "time class", "cue words"
DISTANCE, SECTION, NEAREST, TRACES = "distance", "section", "nearest verb and time", "traces"
PAIRED, DEPENDENCIES, ROLES, DISCOURSE = "paired", "typed dependencies", "roles", "discourse"
_SHARED = (WORDS, TAGS, ATTRIBUTES, DOCUMENT, TYPES, PATH, TIMES, DISTANCE)
LAYERED = (*_SHARED, CUE_WORDS, SECTION, NEAREST)
LINGUISTIC = (PAIRED, DEPENDENCIES, ROLES, DISCOURSE)
HYBRID = (*_SHARED, TRACES, *LINGUISTIC)
_LONGEST_PATH = 6
_Feature = tuple[str, str]  # Its group and its name.


def _own(parsed: Parsed, place: int, document: str) -> Iterator[_Feature]:
    own = parsed.arguments[place]
    span, doc, head = own.span[:12], own.span.doc, own.head
    yield from (
        (WORDS, f"{name} {t.lower_}")
        for name, t in (("first", span[0]), ("last", span[-1]), ("head", head))
    )
    yield from ((WORDS, f"word {token.lemma_.lower()}") for token in span)
    yield from (
        (WORDS, f"left {token.lower_}") for token in doc[max(0, span.start - 3) : span.start]
    )
    yield from ((WORDS, f"right {token.lower_}") for token in doc[own.span.end : own.span.end + 3])
    yield from ((WORDS, f"opens {doc[:count].text.lower()}") for count in (1, 2))
    yield from ((TAGS, f"tag {head.tag_}"), (TAGS, f"verb tag {own.verb.tag_}"))
    yield from (
        (ATTRIBUTES, f"{name} {value}")
        for name, value in zip(own.context._fields[:5], own.context, strict=False)
        if value
    )
    yield from ((DOCUMENT, f"document {document}"), (SECTION, f"section {own.context.section}"))
    yield from ((TYPES, f"type {parsed.layout.types[place]}"), (TYPES, f"class {own.kind}"))
    yield TIMES, f"time {own.time}"
    for side, tokens in (
        ("before", doc[max(0, span.start - 30) : span.start]),
        ("after", doc[span.end : span.end + 30]),
    ):
        yield from ((CUE_WORDS, f"cue {side} {CUES[t.lower_]}") for t in tokens if t.lower_ in CUES)
    near = (parsed.arguments[m] for m in parsed.members[own.sentence] if m != place)
    time = min(
        (x for x in near if x.mention.kind == "time"),
        key=lambda x: abs(x.head.i - head.i),
        default=None,
    )
    yield NEAREST, f"verb {own.verb.lemma_}"
    yield NEAREST, f"nearest time {time and (time.time, time.head.i < head.i)}"
    yield from (
        (TRACES, f"prepositions {own.prepositions}"),
        (TRACES, f"governed by {own.verb.lemma_}"),
    )
    yield TRACES, f"verbs {[t.lemma_ for t in head.ancestors if t.pos_ == 'VERB'][:3]}"
    yield from (
        (DEPENDENCIES, f"dependency {head.dep_} {head.head.lemma_}"),
        (ROLES, f"role {own.role}"),
    )
    yield ROLES, f"role {own.role} of {own.verb.lemma_}"


def path(a: Argument, b: Argument) -> tuple[list[Any], Any, list[Any]] | None:
    """Up from one head to the lowest token over both, and down to the other."""
    up, down = [a.head, *a.head.ancestors], [b.head, *b.head.ancestors]
    top = next((token for token in up if token in down), None) if a.sentence == b.sentence else None
    return None if top is None else (up[: up.index(top)], top, down[: down.index(top)][::-1])


def _joint(
    parsed: Parsed, a: int, b: int, documents: Sequence[str], distances: Sequence[int]
) -> Iterator[_Feature]:
    first, second = parsed.arguments[a], parsed.arguments[b]
    gap, classes = discourse.between(first, second), f"{first.kind} {second.kind}"
    words = [token.lower_ for token in gap]
    yield from ((WORDS, f"between {word}") for word in words)
    yield WORDS, f"joined {words if len(words) <= 3 else None}"
    yield WORDS, f"same head {first.head.lemma_.lower() == second.head.lemma_.lower()}"
    yield from ((DISTANCE, f"distance {n} {value}") for n, value in enumerate(distances))
    yield DISTANCE, f"nearest {b - a == 1} {classes}"
    yield TAGS, f"tags {first.head.tag_} {second.head.tag_}"
    yield TAGS, f"conjunction {any(token.pos_ == 'CCONJ' for token in gap)}"
    yield from (
        (TYPES, f"classes {classes}"),
        (TYPES, f"types {parsed.layout.types[a]} {parsed.layout.types[b]}"),
    )
    yield from ((TYPES, f"inner {kind}") for kind in parsed.layout.types[a + 1 : min(b, a + 12)])
    yield DOCUMENT, f"documents {documents[a]} {documents[b]}"
    yield TIMES, f"times {first.time} {second.time}"
    yield from ((CUE_WORDS, f"cue {CUES[word]} {second.kind}") for word in words if word in CUES)
    yield SECTION, f"same section {first.context.section == second.context.section}"
    yield NEAREST, f"same verb {first.sentence == second.sentence and first.verb == second.verb}"
    yield PAIRED, f"tenses {first.context.tense} {second.context.tense} {classes}"
    yield PAIRED, f"verb tags {first.verb.tag_} {second.verb.tag_} {classes}"
    yield PAIRED, f"prepositions {first.prepositions[:1]} {second.prepositions[:1]} {classes}"
    yield from (
        (DISCOURSE, f"{sense} {own}")
        for sense in discourse.senses(first, second)
        for own in ("", classes)
    )
    if found := path(first, second):
        up, top, down = found
        steps = [t.dep_ for t in up], [t.dep_ for t in down]
        yield PATH, f"path {steps if len(up + down) <= _LONGEST_PATH else 'long'}"
        yield PATH, f"top {top.lemma_} {not up} {not down}"
        yield from (
            (PATH, f"through {token.lower_}")
            for token in (*up[1:], *down[:-1])[: 2 * _LONGEST_PATH]
        )
        yield DEPENDENCIES, f"meet {steps[0][-1:]} {steps[1][:1]} {classes}"
        yield ROLES, f"roles {first.role} {second.role} {first.verb == second.verb} {classes}"


class Features:
    """`documents` has each mention's relation to the note's time."""

    def __init__(self, parsed: Parsed, groups: Collection[str], documents: Sequence[str]) -> None:
        self._parsed, self._groups, self._documents = parsed, set(groups), documents
        self.own: Callable[[int, str], list[str]] = cache(self._own)

    def _own(self, place: int, side: str) -> list[str]:
        found = _own(self._parsed, place, self._documents[place])
        return [f"{side} {name}" for group, name in found if group in self._groups]

    def __call__(self, a: int, b: int) -> list[str]:
        (distances,) = self._parsed.layout.distances([(a, b)]).tolist()
        joint = _joint(self._parsed, a, b, self._documents, distances)
        return [
            *self.own(a, "a"),
            *self.own(b, "b"),
            *(name for group, name in joint if group in self._groups),
        ]
