"""What must hold of a note, whatever format it came in."""

import datetime
import re
from collections import Counter
from contextlib import suppress

from kgbuild import limits
from kgbuild.errors import KgbuildError
from kgbuild.mentions.dates import find_dates, iso
from kgbuild.records import Mention, Note

_CENTURY = datetime.date(2064, 1, 1).toordinal()  # Puts a two-digit year between 1970 and 2069.
MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "\\n")  # As tables write it.
_CLOCK = re.compile(r"[\sT,]+\d\d?:\d\d.*")


def iso_date(value: str | None, order: str | None, place: str) -> str | None:
    if not value or value.strip().lower() in MISSING:
        return None
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(value.strip()).isoformat().removesuffix("T00:00:00")
    words = _CLOCK.sub("", value.strip()[:60])
    found = find_dates(words, order, _CENTURY) if len(re.findall(r"\d+", words)) > 1 else []
    if len(found) == 1 and not found[0].days:
        raise KgbuildError(
            f"{place}: the date's day and month could be either way round. Give --date-order dmy "
            "or mdy, or write it as YYYY-MM-DD."
        )
    if (
        len(found) != 1
        or not (days := found[0].days)
        or days[0] != days[1]
        or found[0].end < len(words)
    ):
        raise KgbuildError(
            f"{place}: the date is not a day of the calendar. Write it as YYYY-MM-DD."
        )
    return iso(days[0])


def check_quote(mention: Mention, quoted: str, text: str, place: str) -> None:
    if mention.words(text).split() != quoted.split():
        raise KgbuildError(
            f"{place}: the offsets of {mention.id} do not give the text quoted for it. Offsets "
            "count characters from 0. Were the note's text or line ends changed after annotating?"
        )


def checked(note: Note, place: str, skipped: Counter[str]) -> Note:
    """The note with its mentions in text order, and without links that lack a type or an end."""
    limits.check(len(note.text), limits.NOTE_CHARACTERS, "characters in one note", place)
    limits.check(len(note.mentions), limits.MENTIONS, "mentions in one note", place)
    limits.check(
        max(len(note.links), len(note.pairs)), limits.PAIRS, "links or pairs in one note", place
    )
    if 4 * note.text.count("\0") > len(note.text):
        raise KgbuildError(f"{place}: not UTF-8 text. Save it as UTF-8.")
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
        attributes=tuple(
            sorted({each for each in note.attributes if each.mention in ids and each.value})
        ),
        date=iso_date(note.date, note.date_order, place),
        admitted=iso_date(note.admitted, note.date_order, place),
        discharged=iso_date(note.discharged, note.date_order, place),
    )
