"""From a string to the vocabulary's names for it, or for something broader that it is a case of."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kgbuild.knowledge import keys
from kgbuild.knowledge.pack import Pack
from kgbuild.linking import lexicon

BROADER = "broader"
_LONGEST = 12  # Words. A longer mention is a clause, not a name.
_NO_WORD = re.compile(r"[^aeiouy]{3,}|.?[^aeiouy]{3}|[^aeiouy]{3}.|..[pfvbk]d")


class Hit(NamedTuple):
    row: int
    score: float
    term: str
    match: str


Search = Callable[[Sequence[str]], list[list[Hit]]]


def _how(text: str, found: list[str], name: str) -> tuple[float, str] | None:
    if name == text:
        return 1.0, "exact"
    if keys.is_acronym(name) and len(name) <= 4:
        if text.removesuffix("s") == name:
            return 0.95, "variant"
        # Capitals are all that tells ALL from all, but "ckd" is no word.
        return (0.9, "case") if text == name.lower() and _NO_WORD.fullmatch(text) else None
    other = keys.words(name)
    if other == found:
        return 0.98, "case"
    if len(text) < 4:
        return None
    if list(map(keys.base_form, other)) == list(map(keys.base_form, found)):
        return 0.95, "variant"
    return (0.9, "reworded") if keys.key_of(other) == keys.key_of(found) else None


def same_name(pack: Pack, text: str, found: list[str]) -> list[Hit]:
    key = keys.key_of(found)
    hits = [
        Hit(row, how[0], name, how[1])
        for name, row in pack.search(key)
        if (how := _how(text, found, name))
    ]
    if other := lexicon.PARAPHRASES.get(key):
        hits += [Hit(row, 0.85, name, "paraphrase") for name, row in pack.search(other)]
    return hits


def _shortened(found: list[str]) -> Iterator[list[str]]:
    """The phrase with fewer and fewer of the words that only qualify it."""
    while len(found) > 1 and (found[0] in lexicon.QUALIFIERS or found[-1] in lexicon.FORMS):
        found = found[1:] if found[0] in lexicon.QUALIFIERS else found[:-1]
        yield found


def search(pack: Pack, text: str) -> list[Hit]:
    found = keys.words(text)
    if len(text) < 2 or not any(map(str.isalpha, found)):
        return []
    hits = same_name(pack, text, found)
    for step, shorter in enumerate(_shortened(found) if len(found) <= _LONGEST else ()):
        phrase, score = " ".join(shorter), round(0.8 - 0.01 * step, 2)
        if phrase not in lexicon.TOO_BROAD and len(phrase) > 3:
            hits += [Hit(h.row, score, h.term, BROADER) for h in same_name(pack, phrase, shorter)]
    return hits


def by_keys(pack: Pack) -> Search:
    return lambda texts: [search(pack, text) for text in texts]
