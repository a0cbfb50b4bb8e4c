"""Offsets and durations: "three weeks ago", "POD 2", "for a month"."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from kgbuild.records import ADMISSION, DISCHARGE, NOTE, SURGERY

# The last event told, the event named next, and the visit at which the history was taken.
PREVIOUS, NEXT, VISIT = "previous", "next", "visit"
_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = {
    **{word: n for words in (_CARDINALS, _ORDINALS) for n, word in enumerate(words)},
    **{word: 10 * n for n, word in enumerate(_TENS, 2)},
    **{"a": 1, "an": 1},
}
_VAGUE = {"couple": (2, 3), "few": (2, 6), "several": (2, 9), "some": (2, 9), "many": (5, 30)}
_DAYS = {"min": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "mo": 30.44, "y": 365.25}
_ONE = (
    rf"(?:\d{{1,3}}(?:\.\d)?|(?:{'|'.join(_TENS)})(?:[\s-](?:{'|'.join(_CARDINALS[1:10])}))?|"
    rf"{'|'.join(_CARDINALS)})"
)
_AMOUNT = (
    rf"(?<![\w./])(?:(?:a\s+)?(?P<vague>{'|'.join(_VAGUE)})(?:\s+of)?\s+|an?\s+|"
    rf"(?P<least>{_ONE})(?:\s?(?:-|–|to|or)\s?(?P<most>{_ONE}))?(?P<half>\s+and\s+a\s+half)?[\s-]{{0,3}})"
    r"(?P<unit>min(?:ute)?s?|h(?:ou)?rs?|h|days?|w(?:ee)?ks?|mo(?:nth)?s?|y(?:ea)?rs?)\b['’]?"
)
_NTH = rf"(?P<nth>\d{{1,3}}(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})"
_N = rf"\s?#?\s?(?P<nth>\d{{1,3}}|{'|'.join(_CARDINALS)})\b"
_POSTOPERATIVE = r"post[\s-]?op(?:erative)?"
_STAY = r"(?:admission|hospitali[sz]ation|(?:hospital\s+)?stay)"
OPERATION = (
    r"surgery|operation|procedure|resection|repair|transplant|bypass|cabg|\w*(?:ectomy|otomy|"
    r"ostomy|plasty)"
)
_NAMED = re.compile(
    rf"\s+(?:(?:the|his|her|this|their)\s+)?(?:hospital\s+)?(?:(?P<{ADMISSION}>{_STAY})|"
    rf"(?P<{DISCHARGE}>discharge)|(?P<{SURGERY}>surgery|operation)|(?P<{VISIT}>presentation|presenting))\b",
    re.I,
)
_NOTHING_NAMED = re.compile(
    r"\s*(?:[,.;:)]|$|(?:that|this)\s*,|(?:he|she|and|but|the patient)\b)", re.I
)
_COUNTED = re.compile(
    rf"{_AMOUNT}(?:[\s-]+(?:(?P<ago>ago)|(?P<pta>pta)|(?P<earlier>earlier|previously|beforehand)|"
    r"(?P<later>later|afterwards?|thereafter)|(?P<postop>post[\s-]?op(?:erative(?:ly)?)?)|"
    r"(?P<before>before|prior(?:\s+to)?)|(?P<after>after|following|post)|(?P<history>history)|"
    r"(?P<age>old|of\s+age|(?:of\s+)?(?:gestation|pregnancy|amenorrh\w+)|pregnant))\b)?",
    re.I | re.A,
)
_LEADS = re.compile(
    r"\b(?:(?P<never>every|per|q|once|twice|times|aged?|age\s+of|mg|g|packs?|cigarettes)|"
    r"(?P<past>(?:past|last|previous|preceding))|(?P<after>after)|(?P<within>within)|(?P<ahead>in))"
    r"\s+(?:(?:about|around|approximately|nearly|almost)\s+)?\Z",
    re.I,
)
# A pattern, its anchor, and its first and last day. A day's number is added to both.
_FIXED = [
    (re.compile(rf"\b(?:{pattern})\b", re.I | re.A), anchor, low, high)
    for pattern, anchor, low, high in (
        (rf"(?:{_POSTOPERATIVE}\s+day|pod){_N}", SURGERY, 0, 0),
        (rf"{_NTH}\s+{_POSTOPERATIVE}\s+day", SURGERY, 0, 0),
        (rf"(?:hospital\s+day|hd){_N}(?!\s+(?:times|x))", ADMISSION, -1, -1),
        (rf"day{_N}\s+of\s+(?:his\s+|her\s+)?{_STAY}", ADMISSION, -1, -1),
        (rf"{_NTH}\s+(?:hospital\s+day|day\s+of\s+(?:his\s+|her\s+)?{_STAY})", ADMISSION, -1, -1),
        (rf"day{_N}\s+(?:after|post)", NEXT, 0, 0),
        (rf"{_NTH}\s+day\s+after", NEXT, 0, 0),
        (r"day\s+before\s+yesterday", NOTE, -2, -2),
        (r"today|tonight|this\s+(?:morning|afternoon|evening)", NOTE, 0, 0),
        (r"yesterday", NOTE, -1, -1),
        (r"last\s+night", NOTE, -1, 0),
        (r"tomorrow", NOTE, 1, 1),
        (r"(?<!the\s)last\s+week", NOTE, -13, -1),
        (r"(?<!the\s)last\s+month", NOTE, -61, -1),
        (r"(?<!the\s)last\s+year", NOTE, -730, -1),
        (r"(?<!the\s)next\s+week", NOTE, 1, 13),
        (r"(?<!the\s)next\s+month", NOTE, 1, 61),
        (r"(?:next|following)\s+(?:day|morning)", PREVIOUS, 1, 1),
        (r"(?<=the\s)(?:next|following)\s+week", PREVIOUS, 1, 13),
        (r"(?<=the\s)(?:next|following)\s+month", PREVIOUS, 1, 61),
        (r"(?:same|that)\s+day", PREVIOUS, 0, 0),
        (r"previous\s+day", PREVIOUS, -1, -1),
        (r"(?<=the\s)day\s+after", NEXT, 1, 1),
        (r"(?<=the\s)day\s+(?:before|prior\s+to)", NEXT, -1, -1),
    )
]
_PROMISING = re.compile(r"day|pod|hd|night|morning|this\s+[ae]|tomorrow|week|month|year", re.I)
_ON_THE_DAY = re.compile(
    rf"\b(?:on|at|upon)\s+(?:the\s+(?:day|time)\s+of\s+)?(?:(?P<{ADMISSION}>admission)|(?P<{DISCHARGE}>discharge))\b",
    re.I,
)


class Offset(NamedTuple):
    """`low` to `high` days from `anchor`. With none, a duration. If `named`, it is a mention."""

    start: int
    end: int
    anchor: str | None
    low: int
    high: int
    named: bool = True


def _number(words: str) -> float:
    if digits := re.match(r"[\d.]+", words):
        return float(digits[0])
    return sum(_NUMBERS[word] for word in re.split(r"[\s-]", words.lower()))


def _length(match: re.Match[str]) -> tuple[int, int]:
    """Three weeks is anything that rounds to three weeks."""
    unit = next(days for start, days in _DAYS.items() if match["unit"].lower().startswith(start))
    least = _number(match["least"] or "a") + 0.5 * bool(match["half"])
    most = _number(match["most"]) if match["most"] else least
    least, most = _VAGUE.get((match["vague"] or "").lower()) or sorted((least, most))
    if unit < 1:  # Midnight may or may not lie between.
        return math.floor(round(least * unit, 6)), math.ceil(round(most * unit, 6))
    slack = int(unit // 2)
    return max(0, round(least * unit) - slack), round(most * unit) + slack


def _from(text: str, offset: Offset) -> Offset:
    """Reads what "before" or "after" is followed by."""
    if offset.anchor != NEXT:
        return offset
    if named := _NAMED.match(text, offset.end):
        return offset._replace(end=named.end(), anchor=named.lastgroup)
    return offset._replace(anchor=PREVIOUS) if _NOTHING_NAMED.match(text, offset.end) else offset


def _counted(text: str) -> Iterator[Offset]:
    for match in _COUNTED.finditer(text):
        start, end = match.span()
        lead = _LEADS.search(text, max(0, start - 30), start)
        before, after = lead and lead.lastgroup, match.lastgroup
        if before == "never" or after == "age":
            continue
        low, high = _length(match)
        low = 0 if before == "within" else low
        back = {"ago": NOTE, "pta": ADMISSION, "earlier": PREVIOUS, "before": NEXT}
        ahead = {"later": PREVIOUS, "postop": SURGERY, "after": NEXT}
        if after in back:
            yield Offset(start, end, back[after], -high, -low)
        elif after in ahead:
            yield Offset(start, end, ahead[after], low, high)
        elif after == "history" or before == "past":
            yield Offset(start, match.end("unit"), VISIT, -high, 0)
        elif before == "after" and not re.match(r"\s+of\b", text[end : end + 8]):
            yield Offset(start, end, PREVIOUS, low, high)
        else:
            yield Offset(start, end, None, low, high)


def _fixed(text: str) -> Iterator[Offset]:
    for pattern, anchor, low, high in _FIXED if _PROMISING.search(text) else ():
        for match in pattern.finditer(text):
            days = int(_number(match["nth"])) if pattern.groups else 0
            yield Offset(*match.span(), anchor, low + days, high + days)
    for match in _ON_THE_DAY.finditer(text):
        yield Offset(*match.span(), match.lastgroup, 0, 0, named=False)


def find_offsets(text: str) -> list[Offset]:
    """In text order. They may overlap."""
    return sorted(
        (_from(text, each) for each in (*_fixed(text), *_counted(text))),
        key=lambda o: (o.start, -o.end),
    )
