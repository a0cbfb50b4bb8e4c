"""Discourse relations. The paper's parser is not to be had, so an explicit sense comes from its
connective, and an implicit one from how alike two sentences are."""

from typing import Any

from kgbuild.models.classic.parse import Argument

_SENSES = {
    word: sense
    for sense, words in {
        "condition": "if unless for",
        "conjunction": "and also additionally furthermore moreover addition",
        "cause": "because due therefore thus so hence consequently given",
        "synchrony": "when while during as meanwhile simultaneously",
        "precedence": "then later subsequently before until thereafter finally eventually next",
        "succession": "after following once previously since earlier ago prior",
        "contrast": "but however although though despite nevertheless",
    }.items()
    for word in words.split()
}
_OPENING, _NEAR, _RESTATED = 4, 12, 0.3


def between(a: Argument, b: Argument) -> list[Any]:
    """The tokens between two mentions, or those of them that are near either."""
    if a.sentence == b.sentence and b.span.start - a.span.end <= 2 * _NEAR:
        return list(a.span.doc[a.span.end : max(a.span.end, b.span.start)])
    return [
        *a.span.doc[a.span.end : a.span.end + _NEAR],
        *b.span.doc[max(0, b.span.start - _NEAR) : b.span.start],
    ]


def _nouns(argument: Argument) -> set[str]:
    data = argument.span.doc.user_data
    if "nouns" not in data:
        data["nouns"] = {
            t.lemma_.lower() for t in argument.span.doc if t.pos_ in ("NOUN", "PROPN", "PRON")
        }
    return data["nouns"]  # type: ignore[no-any-return]


def share_an_entity(a: Argument, b: Argument) -> bool:
    return not _nouns(a).isdisjoint(_nouns(b))


def senses(a: Argument, b: Argument) -> set[str]:
    words = between(a, b) if a.sentence == b.sentence else b.span.doc[:_OPENING]
    explicit = {f"explicit {_SENSES[t.lower_]}" for t in words if t.lower_ in _SENSES}
    if explicit or a.sentence == b.sentence:
        return explicit
    alike = len(_nouns(a) & _nouns(b)) / max(1, len(_nouns(a) | _nouns(b)))
    return {"implicit restatement" if alike >= _RESTATED else "implicit conjunction"}
