"""The ways to read a mention, given the words around it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kgbuild.knowledge import keys
from kgbuild.linking import lexicon
from kgbuild.mentions.abbreviations import could_be_short_form
from kgbuild.records import Mention

ABBREVIATION, MODIFIERS, SITE = "abbreviation", "modifiers", "site"
TOKEN = re.compile(r"[\w-]+")
_WORD = r"[^\W_][\w'’-]*"
_BEFORE = re.compile(rf"(?<![\w'’-])(?:{_WORD}\s{{1,2}}){{1,3}}$")
_AFTER = re.compile(rf"(?:\s{{1,2}}{_WORD}){{1,8}}")
_REST = re.compile(r"(?:[^.;\n]|\.\d){1,120}")
_LINKING = ("was", "were", "is", "are")
_PARENTHESIS = re.compile(r"\s*\([^()]*\)?$")


class Reading(NamedTuple):
    """A string to search, and what it took from the note."""

    text: str
    through: str = ""


def readings(
    text: str, mention: Mention, defined: Mapping[str, list[tuple[int, str]]], in_context: bool
) -> tuple[Reading, ...]:
    """The likeliest first. The one that took nothing but a definition is the mention's own."""
    words = " ".join(mention.words(text).split())

    def spell_out(token: re.Match[str]) -> str:
        meanings = defined.get(token[0], [(0, token[0])])
        earlier = [long for place, long in meanings if place <= mention.end]
        return earlier[-1] if earlier else meanings[0][1]

    bare = _PARENTHESIS.sub("", words)
    if not (bare and could_be_short_form(words[len(bare) :].strip(" ()") or "-")):
        bare = words
    # Once the note defines a short form, the vocabulary's idea of it no longer counts.
    if defined and (expanded := TOKEN.sub(spell_out, bare)) != bare:
        return (Reading(expanded, ABBREVIATION),)
    if not in_context or len(bare) > 80:
        return (Reading(bare),)
    before = _BEFORE.search(text, max(0, mention.start - 80), mention.start)
    after = _AFTER.match(text, mention.end)
    left, right = (found[0].lower().split() if found else [] for found in (before, after))
    # The rest of the sentence, past the commas and sizes in "a mass, 3 cm wide, in the liver".
    rest = _REST.match(text, mention.end)
    later = keys.words(rest[0]) if rest else []
    return (
        *(Reading(phrase, MODIFIERS) for phrase in _phrases(left, bare, right)),
        Reading(bare),
        *(Reading(f"abnormality of {site}", SITE) for site in _sites(left, bare, later)),
    )


def _place_after(right: list[str]) -> list[str]:
    """The words that say where: "lobe of lung" in "mass in the upper lobe of the lung was"."""
    if not right or right[0] not in lexicon.PREPOSITIONS:
        return []
    words = []
    for word in right[1:]:
        if word in lexicon.CLAUSE_WORDS:
            break
        if word not in lexicon.QUALIFIERS and word not in lexicon.PREPOSITIONS:
            words.append(word)
    return words


def _subject(left: list[str]) -> list[str]:
    """The words before a linking verb: "liver" in "the liver was enlarged"."""
    words = [word for word in left if word not in lexicon.QUALIFIERS]
    return words[:-1] if words and words[-1] in _LINKING else []


def _phrases(left: list[str], word: str, right: list[str]) -> Iterator[str]:
    """An event with its modifiers, the longest first: "chest pain" for "pain"."""
    place = _place_after(right)
    outcome = [w for w in right[:4] if w not in lexicon.QUALIFIERS and w not in _LINKING]
    phrases = [
        *([*words[i:], word] for words in (left, _subject(left)) for i in range(len(words))),
        *([word, "of", *place[: i + 1]] for i in range(min(3, len(place)))),
        *([result, word] for result in outcome[:1] if result in lexicon.RESULTS),
    ]
    for phrase in sorted(phrases, key=lambda phrase: -len(phrase) + ("of" in phrase)):
        if phrase[0] not in keys.FILLERS and lexicon.CLAUSE_WORDS.isdisjoint(phrase):
            yield " ".join(phrase)


def _sites(left: list[str], words: str, right: list[str]) -> Iterator[str]:
    """Where a change of structure was found: a mass in the liver is an abnormal liver."""
    own = keys.words(words)
    if not own or lexicon.CHANGES.isdisjoint(map(keys.idea, (own[0], own[-1]))):
        return
    stop = max((i + 1 for i, w in enumerate(left) if w in lexicon.CLAUSE_WORDS), default=0)
    described = right[:3] if own[-1].endswith("ed") else []
    where = next((i for i, w in enumerate(right[:10]) if w in lexicon.PLACING), 0)
    places = _place_after(right), _place_after(right[where:])
    for near in (own, _subject(left) or left[stop:], described, *places):
        near = [w for w in near if w not in lexicon.QUALIFIERS and keys.idea(w) not in lexicon.CHANGES]
        for size in (2, 1):
            for start in range(len(near) - size + 1):
                if (site := " ".join(near[start : start + size])) not in lexicon.NO_SITE:
                    yield site
