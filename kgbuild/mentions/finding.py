"""The mentions of a raw note: a model's, the times that rules read, and a vocabulary's names."""

import re
from collections.abc import Callable, Iterator, Sequence

from kgbuild.mentions.offsets import VISIT
from kgbuild.mentions.sections import headings
from kgbuild.mentions.sentences import sentences_of
from kgbuild.mentions.ties import BIRTH, expressions
from kgbuild.records import Dates, Mention

ACCENTS = r"\u0300-\u036f"  # Saved apart from their letters, these are no part of `\w`.
_WORD = re.compile(rf"[^\W_]+(?:['’-][^\W_]+|[{ACCENTS}][^\W_]*)*")
# What de-identification leaves, and the fields at the top of a note.
_NO_MENTIONS = re.compile(
    r"\[\*\*[^\[\]]{0,80}\*\*\]|_{3,}|\b(?:\w+ )?date(?: of \w+)? ?:|\bdo[ab] ?:|"
    r"\b(?:sex|gender|mrn|name|unit no|attending|service) ?:[^\n:.]{0,30}?(?=\s\s|[\n.]|\Z)",
    re.I,
)
# What became of an event is no part of its name, and would keep it from linking.
_COURSE = re.compile(
    r"\s+(?:resolved|returned|recurred|persisted|continued|improved|worsened|began|developed)\Z",
    re.I,
)
_LONGEST = 6


def names_in(
    text: str, is_name: Callable[[str], bool], start: int, end: int
) -> Iterator[tuple[int, int]]:
    """The longest runs of words that are names."""
    words, taken = [word.span() for word in _WORD.finditer(text, start, end)], 0
    for first, (opening, _) in enumerate(words):
        if opening < taken:
            continue
        ends = [words[first][1]]
        for begin, finish in words[first + 1 : first + _LONGEST]:
            if not text[ends[-1] : begin].isspace():
                break
            ends.append(finish)
        if last := next((each for each in reversed(ends) if is_name(text[opening:each])), 0):
            taken = last
            yield opening, last


def _joined(
    text: str, tagged: Sequence[Mention], type_of: Callable[[str], str | None]
) -> list[Mention]:
    """Two events side by side are one where together they are a name: "drug allergy"."""
    found: list[Mention] = []
    for mention in tagged:
        if course := _COURSE.search(text, mention.start, mention.end):
            mention = mention._replace(end=course.start())
        last = found[-1] if found else mention
        beside = text[last.end : mention.start] == " " and last.kind == mention.kind == "event"
        if beside and (name := type_of(text[last.start : mention.end])):
            found[-1] = last._replace(end=mention.end, type=name)
        else:
            found.append(mention)
    return found


def find_mentions(
    text: str, tagged: Sequence[Mention], type_of: Callable[[str], str | None], order: str | None
) -> tuple[Mention, ...]:
    """`type_of` gives the type of a vocabulary's name. It finds what a model learned to pass over,
    as the bundled one does a family's history, and drugs that it has never seen."""
    free = bytearray(b"\1") * len(text)
    found = []

    def take(mention: Mention) -> None:
        if all(free[mention.start : mention.end]):
            free[mention.start : mention.end] = bytes(mention.end - mention.start)
            found.append(mention)

    for start, end, anchor, *_, named in expressions(text, Dates(), order):
        if anchor == BIRTH:
            free[start:end] = bytes(end - start)
        elif named:
            take(Mention("", start, end, "time", "Duration" if anchor in (None, VISIT) else "Date"))
    for mark in _NO_MENTIONS.finditer(text):
        free[mark.start() : mark.end()] = bytes(len(mark[0]))
    for start, end in headings(sentences_of(text)):
        free[start:end] = bytes(end - start)
    for mention in _joined(text, tagged, type_of):
        # A bare number is a test's result, not an event.
        if mention.kind == "time" or any(map(str.isalpha, mention.words(text))):
            take(mention)
    edges = {edge for mention in found if mention.kind == "event" for edge in mention[1:3]}
    for gap in list(re.finditer(b"\1+", bytes(free))):
        for start, end in names_in(text, lambda words: bool(type_of(words)), *gap.span()):
            # Next to a mention, a name is most likely a part of it that the model left off.
            if edges.isdisjoint((start - 1, end + 1)) or "\n" in text[max(0, start - 1) : end + 1]:
                take(Mention("", start, end, "event", type_of(text[start:end])))
    return tuple(m._replace(id=f"m{n}") for n, m in enumerate(sorted(found, key=lambda m: m.start)))
