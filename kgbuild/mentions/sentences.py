"""Sentences, in prose and in hospital notes: hard-wrapped, listed, or all in one case."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

_STOP = re.compile(r"[.!?][)\]\"”’']{0,2}\s+")
_SHORTENED = re.compile(
    r"(?:\b(?:dr|mrs?|prof|vs|figs?|st|approx|spp?|incl|tab|cf|al|"
    r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)|\b[a-z]\.[a-z]|^\s*\d\d?)\.\Z",
    re.I | re.M,
)
# These end a sentence only before a capital: "E. coli", "no. 3", "Ms. smith".
_DOUBTFUL = re.compile(r"\b(?:[a-z]|no|ms|pt|mg|etc)\.\Z", re.I)
_ITEM = re.compile(r"[-*•#]|\d\d?[.)]\s|[A-Za-z][\w /&'-]{1,40}:(?!\d)")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:and|or|nor|of|with|without|for|to|in|on|at|by|the|an?|no|not|any|denie[sd]|if))\Z",
    re.I,
)
_NARROWEST, _WIDEST = 36, 80


def _after_stops(text: str) -> Iterator[int]:
    for stop in _STOP.finditer(text):
        start, end = stop.span()
        before = max(0, start - 8), start + 1
        if _SHORTENED.search(text, *before):
            continue
        if text[end : end + 1].isupper() or not _DOUBTFUL.search(text, *before):
            yield end


def _after_lines(text: str) -> Iterator[int]:
    lines = text.splitlines(keepends=True)
    width = max(_NARROWEST, 0.8 * min(_WIDEST, max(map(len, lines), default=0)))
    start, last = 0, ""
    for line in lines:
        words = line.strip()
        if words:
            # A line that had room for the next word was ended on purpose.
            roomy = len(last) + len(words.split(None, 1)[0]) < width
            ended = roomy and not words[0].islower() and not _UNFINISHED.search(last[-9:])
            if not last or ended or _ITEM.match(words):
                yield start + len(line) - len(line.lstrip())
        start, last = start + len(line), words


class Sentences:
    def __init__(self, text: str) -> None:
        self.text = text
        found = {*_after_stops(text), *_after_lines(text)} - {len(text)}
        self.starts = [0, *sorted(start for start in found if start)]

    def number(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def span(self, number: int) -> tuple[int, int]:
        last = number + 1 == len(self.starts)
        return self.starts[number], len(self.text) if last else self.starts[number + 1]

    def around(self, start: int, end: int, most: int = 300) -> str:
        """The sentence of a span on one line, cut to `most` characters on each side."""
        first, last = self.span(self.number(start))[0], self.span(self.number(end - 1))[1]
        return " ".join(self.text[max(first, start - most) : min(last, end + most)].split())


# Each step of a stage asks for the same note's.
sentences_of = lru_cache(maxsize=4)(Sentences)
