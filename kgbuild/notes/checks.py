"""What must hold of a note, whatever format it came in."""

from collections import Counter

from kgbuild.errors import KgbuildError
from kgbuild.records import Mention, Note


def check_quote(mention: Mention, quoted: str, text: str, place: str) -> None:
    if mention.words(text).split() != quoted.split():
        raise KgbuildError(
            f"{place}: the offsets of {mention.id} do not give the text quoted for it. Offsets "
            "count characters from 0. Were the note's text or line ends changed after annotating?"
        )


def checked(note: Note, place: str, skipped: Counter[str]) -> Note:
    """The note with its mentions in text order, and without links that lack a type or an end."""
    ids: set[str] = set()
    for mention in note.mentions:
        if mention.id in ids:
            raise KgbuildError(f"{place}: two mentions have the id {mention.id!r}. Rename one.")
        ids.add(mention.id)
        for start, end in ((mention.start, mention.end), *mention.parts):
            if not 0 <= start < end <= len(note.text):
                raise KgbuildError(
                    f"{place}: mention {mention.id!r} spans {start} to {end}, which is empty or "
                    f"outside the note's {len(note.text)} characters. Correct its offsets."
                )
    for pair in note.pairs:
        if len(ids.intersection(pair)) != 2:
            raise KgbuildError(
                f"{place}: the pair {pair.source!r}, {pair.target!r} does not name two mentions "
                "of this note. Correct or remove it."
            )
    links = [
        link._replace(relation=link.relation.strip().upper())
        for link in note.links
        if link.relation.strip() and len(ids.intersection(link[:2])) == 2
    ]
    skipped["links without a type or two ends"] += len(note.links) - len(links)
    return note._replace(
        mentions=tuple(sorted(note.mentions, key=lambda m: (m.start, m.end, m.id))),
        links=tuple(dict.fromkeys(links)),
    )
