"""What a linear model sees of a pair: words, types and distances."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from kgbuild.records import Mention

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z(\d])|\n\s*\n")
_CUES = {
    word: cue
    for cue, words in {
        "later": "after later following subsequently then thereafter next postoperative "
        "postoperatively post finally eventually followed once",
        "earlier": "ago before prior previous previously earlier past history had since",
        "unit": "day days week weeks month months year years hour hours minutes",
        "during": "during while when at on upon simultaneously",
        "because": "because due for therefore thus so given despite",
    }.items()
    for word in words.split()
}
_NEAR = 12
BUCKETS = 12


def bucket(count: int) -> int:
    """0 to 4 as they are, then by doubling."""
    return count if count < 5 else min(BUCKETS - 1, count.bit_length() + 2)


class Layout:
    """Where a note's mentions lie among its words and sentences."""

    def __init__(self, text: str, mentions: Sequence[Mention]) -> None:
        tokens = list(_TOKEN.finditer(text))
        starts = [token.start() for token in tokens]
        self._words = ["0" if token[0].isdigit() else token[0].lower() for token in tokens]
        breaks = [0, *(gap.end() for gap in _SENTENCE_END.finditer(text))]
        self._openings = [bisect_left(starts, start) for start in breaks] + [len(tokens)]
        self._spans = [(bisect_left(starts, m.start), bisect_left(starts, m.end)) for m in mentions]
        self._sentences = [bisect_right(breaks, mention.start) - 1 for mention in mentions]
        self._types = [(mention.type or mention.kind).lower() for mention in mentions]
        self._times = list(accumulate((m.kind == "time" for m in mentions), initial=0))

    def distances(self, a: int, b: int) -> tuple[int, ...]:
        """In buckets: mentions, sentences, words and times between two mentions in text order."""
        return (
            bucket(b - a),
            bucket(self._sentences[b] - self._sentences[a]),
            bucket(max(0, self._spans[b][0] - self._spans[a][1])),
            bucket(self._times[b] - self._times[a + 1]),
        )

    def features(self, a: int, b: int) -> Iterator[str]:
        """For two mentions in text order."""
        apart, sentences, words, times = self.distances(a, b)
        scope = min(sentences, 2)
        first, second = self._types[a], self._types[b]
        yield from (f"apart {apart} {scope}", f"sentences {sentences}", f"words {words} {scope}")
        yield from (f"times {times} {scope}", f"types {first} {second} {scope}")
        yield from (f"types {first} {second}", f"types apart {first} {second} {min(apart, 3)}")
        for side, mention in (("a", a), ("b", b)):
            yield from (f"{side} {feature}" for feature in self._own(mention, scope))
        (_, end), (start, _) = self._spans[a], self._spans[b]
        if start - end > 2 * _NEAR:
            between = [*self._words[end : end + _NEAR], "…", *self._words[start - _NEAR : start]]
        else:
            between = self._words[end:start]
        yield from (f"between {word} {min(scope, 1)}" for word in between)
        yield from (f"cue {_CUES[w]} {scope} {second}" for w in between if w in _CUES)
        yield from (f"inner {kind} {scope}" for kind in self._types[a + 1 : min(b, a + _NEAR)])
        if len(between) <= 3:
            yield f"joined {' '.join(between)}"
            yield f"joined {first} {' '.join(between)} {second}"

    def _own(self, mention: int, scope: int) -> Iterator[str]:
        (start, end), sentence = self._spans[mention], self._sentences[mention]
        opening, closing = self._openings[sentence : sentence + 2]
        kind, across = self._types[mention], min(scope, 1)
        yield f"type {kind} {scope}"
        yield from (f"word {word}" for word in self._words[start:end][:_NEAR])
        yield from (f"left {word}" for word in self._words[max(0, start - 3) : start])
        yield from (f"right {word}" for word in self._words[end : end + 3])
        yield f"previous {self._words[start - 1 : start]} {kind}"
        yield f"next {self._words[end : end + 1]} {kind}"
        yield f"opens {self._words[opening : opening + 1]} {across}"
        yield f"opens {self._words[opening : opening + 2]} {across}"
        for name, words in (
            ("before", self._words[max(opening, start - 30) : start]),
            ("after", self._words[end : min(closing, end + 30)]),
        ):
            yield from (f"cue {name} {_CUES[word]} {across}" for word in words if word in _CUES)
            yield from (f"{name} {word}" for word in words if across)
        for offset in (-1, 1):
            other = mention + offset
            inside = 0 <= other < len(self._types) and self._sentences[other] == sentence
            yield f"beside {offset} {kind} {self._types[other] if inside else None} {across}"
