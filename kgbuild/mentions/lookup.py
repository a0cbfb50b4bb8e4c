"""Finding events in a note that has no mentions, as the longest runs of words that are names."""

import re
from collections.abc import Callable

from kgbuild.records import Mention

_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_LONGEST = 6


def find_mentions(text: str, is_name: Callable[[str], bool]) -> tuple[Mention, ...]:
    words = [word.span() for word in _WORD.finditer(text)]
    mentions: list[Mention] = []
    for first, (start, _) in enumerate(words):
        if mentions and start < mentions[-1].end:
            continue
        ends = [words[first][1]]
        for begin, end in words[first + 1 : first + _LONGEST]:
            if not text[ends[-1] : begin].isspace():
                break
            ends.append(end)
        if end := next((end for end in reversed(ends) if is_name(text[start:end])), 0):
            mentions.append(Mention(f"m{len(mentions)}", start, end))
    return tuple(mentions)
