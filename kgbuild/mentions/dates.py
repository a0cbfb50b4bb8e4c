"""Calendar dates in text, as spans of days that keep their precision.

General date parsers fill what is missing from today, and guess the order of day and month.
"""

import calendar
import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from kgbuild.records import Dates

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_YEAR = r"(?P<year>(?:19|2[012])\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[\s,.]{1,4}"
_NO_AMOUNT = r"(?![.,/-]?\d)(?!\s?(?:%|m[gl]|cc|g\b|i?u\b|units|k?cal|cells|/|days?|weeks?|years?))"
_LEAD = "|".join(
    rf"(?<=\b{word}\s)"
    for word in "in since from until of during by after before early late last".split()
)
_ON = r"(?:(?<=\bon\s)|(?<=\bsince\s)|(?<=\buntil\s))"
# The first that matches at a place wins.
_FORMS = [
    re.compile(form, re.I | re.A)
    for form in (
        rf"\[\*\*{_YEAR}(?:-(?P<month>\d\d?)-(?P<day>\d\d?))?\*\*\]",
        r"\[\*\*(?P<month>\d\d?)-(?P<day>\d\d?)\*\*\]",
        r"\[\*\*[^\[\]]{0,80}\*\*\](?P<hidden>)",
        rf"(?<![\w/.-]){_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        rf"(?<![\w/.])(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark){_YEAR}(?!\d)",
        rf"(?<![\w/.-])(?P<a>\d\d?)(?P<mark>[-/])(?P<b>\d\d?)(?P=mark)(?P<short>\d\d){_NO_AMOUNT}",
        rf"\b(?P<day>\d\d?)[-/]?{_MONTH[:-2]}[-/]?(?:{_YEAR}|(?P<short>\d\d))\b",
        rf"\b{_DAY}\s+(?:of\s+)?{_MONTH}{_GAP}{_YEAR}\b",
        rf"\b{_MONTH}\.?\s+{_DAY}{_GAP}{_YEAR}\b",
        rf"\b{_MONTH}(?:{_GAP}|-)(?:of\s+)?{_YEAR}\b",
        rf"(?<![\w/.,-]){_DAY}\s+(?:of\s+)?{_MONTH}(?!\s+(?:be|have|not|also)\b)",
        rf"\b{_MONTH}\.?\s+{_DAY}\b{_NO_AMOUNT}",
        rf"(?<![\w/.:-])(?P<month>\d\d?)/(?P<year>19[5-9]\d|20[1-9]\d|200[1-9])\b{_NO_AMOUNT}",
        rf"{_ON}(?P<a>\d\d?)/(?P<b>\d\d?)\b{_NO_AMOUNT}",
        rf"(?:{_LEAD}){_MONTH}",
        rf"(?:{_LEAD}|(?<=\bto\s)|(?<=\bbetween\s)|(?<=\())(?P<year>19\d\d|20\d\d)\b{_NO_AMOUNT}(?!\s+[a-z]{{1,4}}/)",
    )
]
_PROMISING = re.compile(rf"\d{{4}}|\d[-/]\d|\[\*\*|\b{_MONTH}", re.I)
_HEADER = re.compile(
    r"(?:(?P<admitted>admission date|admit date|date of admission|admitted|doa)|"
    r"(?P<discharged>discharge date|date of discharge|discharged)|"
    r"(?P<note>(?:^|\n)[ \t]*date|(?:note|visit|service|encounter) date|date of "
    r"(?:service|visit|note)))"
    r"\s{0,3}:\s{0,20}\Z",
    re.I,
)
_BIRTH = re.compile(r"\b(?:birth(?: ?date)?|d\.?o\.?b\.?)[\s:]*\Z", re.I)
_AHEAD = 60  # A date with no year is taken to be past, unless it is this few days off.


class Found(NamedTuple):
    """`days` is the first and last, as ordinals. It is None where the text leaves the date open."""

    start: int
    end: int
    days: tuple[int, int] | None


def day(iso: str) -> int:
    return datetime.date.fromisoformat(iso[:10]).toordinal()


def iso(ordinal: int | None) -> str | None:
    if ordinal is None or not 1 <= ordinal <= datetime.date.max.toordinal():
        return None
    return datetime.date.fromordinal(ordinal).isoformat()


def _days(year: int, month: int | None, day: int | None) -> tuple[int, int]:
    last = datetime.date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
    return datetime.date(year, month or 1, day or 1).toordinal(), last.toordinal()


def _month_and_day(
    parts: dict[str, str | None], order: str | None
) -> set[tuple[int | None, int | None]]:
    if (a := parts.get("a")) and (b := parts.get("b")):
        ways = {"mdy": (int(a), int(b)), "dmy": (int(b), int(a))}
        possible = {
            name: way for name, way in ways.items() if 0 < way[0] <= 12 and 0 < way[1] <= 31
        }
        return {possible[order]} if order in possible else set(possible.values())
    name, number, day = parts.get("name"), parts.get("month"), parts.get("day")
    month = _MONTHS.index(name[:3].lower()) + 1 if name else int(number) if number else None
    return set() if 0 in (month, day and int(day)) else {(month, int(day) if day else None)}


def _read(
    parts: dict[str, str | None], order: str | None, written: int | None, earlier: int | None
) -> tuple[int, int] | None:
    """Raises ValueError for what is no date."""
    ways = _month_and_day(parts, order)
    if not ways:
        raise ValueError
    (month, day), *others = ways
    _days(2000, month, day)
    if others:
        return None
    if year := parts.get("year"):
        return _days(int(year), month, day)
    if (reference := earlier or written) is None:
        return None
    near = datetime.date.fromordinal(reference).year
    if short := parts.get("short"):
        return _days(near + 5 - (near + 5 - int(short)) % 100, month, day)
    years = [y for y in (near - 1, near, near + 1) if calendar.isleap(y) or (month, day) != (2, 29)]
    spans = [_days(year, month, day) for year in years]
    if earlier:
        return next((span for span in spans if span[1] >= earlier - _AHEAD), None)
    return next((span for span in spans[::-1] if span[0] <= reference + _AHEAD), None)


def _matches(text: str) -> Iterator[re.Match[str]]:
    if _PROMISING.search(text):
        end = 0
        found = (match for form in _FORMS for match in form.finditer(text))
        for match in sorted(found, key=lambda match: match.start()):
            if match.start() >= end:
                end = match.end()
                yield match


def is_birth_date(text: str, start: int) -> bool:
    """Such a date says nothing of when the rest happened."""
    return bool(_BIRTH.search(text, max(0, start - 25), start))


def find_dates(text: str, order: str | None = None, written: int | None = None) -> list[Found]:
    """A missing year comes from a date just before, or else from the day the note was `written`."""
    found, earlier, earlier_end = [], None, 0
    for match in _matches(text):
        parts = match.groupdict()
        if "hidden" in parts:
            continue
        close = written is None or match.start() - earlier_end < 60
        try:
            days = _read(
                parts, order, written, earlier if close and not parts.get("short") else None
            )
        except ValueError:
            continue
        if days and not is_birth_date(text, match.start()):
            earlier, earlier_end = days[0], match.end()
        found.append(Found(*match.span(), days))
    return found


def headed_dates(text: str, given: Dates, order: str | None) -> Dates:
    """The dates that were not given, from headings such as "Admission Date:"."""
    stated: dict[str, str] = {}
    for start, _, days in find_dates(text[:2000], order):
        heading = _HEADER.search(text, max(0, start - 50), start)
        if heading and heading.lastgroup and days and days[0] == days[1]:
            stated.setdefault(heading.lastgroup, datetime.date.fromordinal(days[0]).isoformat())
    discharged = given.discharged or stated.get("discharged")
    return Dates(
        given.note or stated.get("note") or discharged,
        given.admitted or stated.get("admitted"),
        discharged,
    )
