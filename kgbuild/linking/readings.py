"""The ways to read a mention, given the words around it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kgbuild.knowledge import keys
from kgbuild.linking import lexicon
from kgbuild.mentions.abbreviations import could_be_short_form
from kgbuild.mentions.finding import ACCENTS
from kgbuild.records import Mention

ABBREVIATION, MODIFIERS, SITE = "abbreviation", "modifiers", "site"
TOKEN = re.compile(r"[\w-]+")
_INSIDE = rf"[\w{ACCENTS}'’-]"
_WORD = rf"[^\W_]{_INSIDE}*"
_BEFORE = re.compile(rf"(?<!{_INSIDE})(?:{_WORD}\s{{1,2}}){{1,3}}$")
_AFTER = re.compile(rf"(?:\s{{1,2}}{_WORD}){{1,8}}")
_SENTENCE_END = re.compile(r"[.;](?!\d)")
_NO_PART = lexicon.QUALIFIERS | keys.FILLERS
_SITES = 24
_LINKING = ("was", "were", "is", "are")
# What follows a name and picks one of its kinds: "hepatitis B", "diabetes, type 2".
_SUBTYPE = re.compile(r"(?: mellitus)?,? type \w{1,3}\b| (?:[A-Z]\d{0,2}|\d)\b(?![.,/-]\w)")
_PARENTHESIS = re.compile(r"\s*\([^()]*\)?$")


class Reading(NamedTuple):
    """A string to search, and what it took from the note."""

    text: str
    through: str = ""


class Reader:
    """Reads one note's mentions, in text order. `defined` holds the note's abbreviations."""

    def __init__(
        self, text: str, defined: Mapping[str, list[tuple[int, str]]], in_context: bool
    ) -> None:
        self._text, self._defined, self._in_context = text, defined, in_context
        self._last_sites: dict[str, list[str]] = {}

    def readings(self, mention: Mention) -> tuple[Reading, ...]:
        """The likeliest first. The one that took nothing but a definition is the mention's own."""
        words = " ".join(mention.words(self._text).split())
        bare = _PARENTHESIS.sub("", words)
        if not (bare and could_be_short_form(words[len(bare) :].strip(" ()"))):
            bare = words
        # Once the note defines a short form, the vocabulary's idea of it no longer counts.
        expanded = TOKEN.sub(lambda token: self._spell_out(token[0], mention.end), bare)
        own = Reading(expanded, ABBREVIATION if expanded != bare else "")
        if not self._in_context or len(expanded) > 80:
            return (own,)
        before = _BEFORE.search(self._text, max(0, mention.start - 80), mention.start)
        after = _AFTER.match(self._text, mention.end)
        left, right = (found[0].lower().split() if found else [] for found in (before, after))
        # A guess at a broader concept needs a type to check it against.
        sites = self._sites(mention, left, keys.words(expanded)) if mention.type else []
        subtype = _SUBTYPE.match(self._text, mention.end)
        phrases = [expanded + subtype[0]] if subtype else []
        phrases += _phrases(left, expanded, right)
        return (
            *(Reading(phrase, MODIFIERS) for phrase in phrases),
            own,
            *(Reading(f"abnormality of {site}", SITE) for site in sites),
        )

    def _spell_out(self, token: str, end: int) -> str:
        if not (meanings := self._defined.get(token)):
            return token
        return next((long for place, long in meanings[::-1] if place <= end), meanings[0][1])

    def _sites(self, mention: Mention, left: list[str], own: list[str]) -> list[str]:
        """Where a change of structure was found: a mass in the liver is an abnormal liver."""
        ends = [keys.idea(word) for word in own[-1:] + own[:1]]
        if not (change := next((word for word in ends if word in lexicon.CHANGES), None)):
            return []
        # The whole sentence, past the commas and sizes in "a mass, 3 cm wide, in the liver".
        opening = _SENTENCE_END.split(self._text[max(0, mention.start - 160) : mention.start])[-1]
        right = keys.words(_SENTENCE_END.split(self._text[mention.end : mention.end + 120])[0])
        stop = max((i + 1 for i, w in enumerate(left) if w in lexicon.CLAUSE_WORDS), default=0)
        where = next((i for i, word in enumerate(right[:10]) if word in lexicon.PLACING), 0)
        places = (
            own,
            _subject(left) or left[stop:],
            right[:3] if own[-1].endswith("ed") else [],  # "dilated hepatic veins"
            _place_after(right),
            _place_after(right[where:]),
        )
        sites = [site for place in places for site in _names_in(place)]
        if left[-1:] in (["the"], ["this"], ["these"]):  # The one spoken of before.
            sites = [*sites, *self._last_sites.get(change, ())][:_SITES]
        self._last_sites[change] = sites = [*sites, *_names_in(_examined(keys.words(opening)))]
        return sites


def _examined(words: list[str]) -> list[str]:
    """The words for what was looked at: "MRI of the brain" in "MRI of the brain showed"."""
    verb = max((i for i, word in enumerate(words) if word in lexicon.FINDING_VERBS), default=0)
    # Of "the chest and abdomen", either may be meant.
    return [] if "and" in words[:verb] else words[:verb][-5:]


def _names_in(words: list[str]) -> Iterator[str]:
    kept = [w for w in words if w not in _NO_PART and keys.idea(w) not in lexicon.CHANGES]
    for size in (2, 1):
        for start in range(len(kept) - size + 1):
            if (name := " ".join(kept[start : start + size])) not in lexicon.NO_SITE:
                yield name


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
