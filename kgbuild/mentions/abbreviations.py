"""The abbreviations that a note defines, by scispaCy's detector."""

import re
import warnings
from collections.abc import Container
from functools import cache
from typing import Any

from kgbuild import imports

_BRACKETED = re.compile(r"(\w[\w-]{0,9})?\s?\(([^()]{2,120})\)")
_LONGEST_FORM = 160


@cache
def _pipeline() -> Any:
    with imports.lean():
        import spacy
        from scispacy.abbreviation import AbbreviationDetector

    nlp = spacy.blank("en")
    detector = AbbreviationDetector(nlp)

    def detect(text: str) -> Any:
        with warnings.catch_warnings():
            # spaCy remarks on it whenever a text defines nothing.
            warnings.filterwarnings("ignore", r"\[W036\]")
            return detector(nlp.make_doc(text))

    return detect


def could_be_short_form(word: str) -> bool:
    return 2 <= len(word) < 10 and word[0].isalpha() and word[1:] != word[1:].lower()


def definitions(text: str, wanted: Container[str]) -> dict[str, list[tuple[int, str]]]:
    """For each wanted short form, where it is defined and as what.

    spaCy takes seconds to load, so only the words around a promising bracket reach it.
    """
    found: dict[str, list[tuple[int, str]]] = {}
    for bracket in _BRACKETED.finditer(text) if "(" in text else ():
        forms = {
            form
            for form in bracket.groups("")
            if could_be_short_form(form) and (form in wanted or form.removesuffix("s") in wanted)
        }
        if not forms:
            continue
        before = text[max(0, bracket.start(2) - _LONGEST_FORM) : bracket.start(2) - 1]
        words = " ".join(re.split(r"[()]|[.;:]\s", before)[-1].split())
        for short in _pipeline()(f". {words} ({bracket[2]})")._.abbreviations:
            if short.text in forms:
                for form in {short.text, short.text.removesuffix("s")}:
                    found.setdefault(form, []).append((bracket.start(), short._.long_form.text))
    return found
