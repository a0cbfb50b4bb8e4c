"""A note as its readers see it: words, sentences, and the features of mentions and pairs."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from kgbuild.mentions.sentences import sentences_of
from kgbuild.records import Mention

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]")
CUES = {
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
BUCKETS, DISTANCES = 12, 4
Places = Sequence[tuple[int, int]]  # Pairs of mentions' places, each in text order.


class Layout:
    """Where a note's mentions lie among its words and sentences."""

    def __init__(self, text: str, mentions: Sequence[Mention]) -> None:
        self.text, self.mentions = text, mentions
        tokens, sentences = list(_TOKEN.finditer(text)), sentences_of(text)
        starts = [token.start() for token in tokens]
        self._words = ["0" if token[0].isdigit() else token[0].lower() for token in tokens]
        self._openings = [bisect_left(starts, start) for start in sentences.starts] + [len(tokens)]
        self._spans = [(bisect_left(starts, m.start), bisect_left(starts, m.end)) for m in mentions]
        self.sentences = [sentences.number(mention.start) for mention in mentions]
        self.types = [(mention.type or mention.kind).lower() for mention in mentions]
        times = accumulate((mention.kind == "time" for mention in mentions), initial=0)
        self._numbers = np.array(self.sentences), np.array(self._spans), np.array(list(times))

    def distances(self, pairs: Places) -> NDArray[np.int64]:
        """Mentions, sentences, words and times between: 0 to 4 as they are, then by doubling."""
        if not len(pairs):
            return np.zeros((0, DISTANCES), np.int64)
        (a, b), (sentences, spans, times) = np.asarray(pairs).T, self._numbers
        gaps = (
            b - a,
            sentences[b] - sentences[a],
            spans[b, 0] - spans[a, 1],
            times[b] - times[a + 1],
        )
        counts = np.stack(gaps, axis=1).clip(0)
        return np.where(counts < 5, counts, (np.frexp(counts)[1] + 2).clip(0, BUCKETS - 1))

    def between(self, a: int, b: int, distances: Sequence[int]) -> list[str]:
        """A pair's features, less those of its two mentions."""
        apart, sentences, words, times = distances
        scope, across = min(sentences, 2), min(sentences, 1)
        first, second = self.types[a], self.types[b]
        (_, end), (start, _) = self._spans[a], self._spans[b]
        if start - end > 2 * _NEAR:
            gap = [*self._words[end : end + _NEAR], "…", *self._words[start - _NEAR : start]]
        else:
            gap = self._words[end:start]
        joined = " ".join(gap)
        return [
            *(f"apart {apart} {scope}", f"sentences {sentences}", f"words {words} {scope}"),
            *(f"times {times} {scope}", f"types {first} {second} {scope}"),
            *(f"types {first} {second}", f"types apart {first} {second} {min(apart, 3)}"),
            *[f"between {word} {across}" for word in gap],
            *[f"cue {CUES[word]} {scope} {second}" for word in gap if word in CUES],
            *[f"inner {kind} {scope}" for kind in self.types[a + 1 : min(b, a + _NEAR)]],
            *([f"joined {joined}", f"joined {first} {joined} {second}"] if len(gap) <= 3 else []),
        ]

    def own(self, mention: int, scope: int) -> Iterator[str]:
        """A mention's features, in a pair that is 0, 1, or 2 and more sentences apart."""
        (start, end), sentence = self._spans[mention], self.sentences[mention]
        opening, closing = self._openings[sentence : sentence + 2]
        kind, across = self.types[mention], min(scope, 1)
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
            yield from (f"cue {name} {CUES[word]} {across}" for word in words if word in CUES)
            yield from (f"{name} {word}" for word in words if across)
        for offset in (-1, 1):
            other = mention + offset
            inside = 0 <= other < len(self.types) and self.sentences[other] == sentence
            yield f"beside {offset} {kind} {self.types[other] if inside else None} {across}"


# The draft, the classifier and the document layer each ask for the same note's.
layout_of = lru_cache(maxsize=1)(Layout)
