"""Which events the text ties to which times, and what each time counts from.

The rules are cautious, since a tie makes a date "stated". What they leave is inferred later.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from kgbuild.mentions import context
from kgbuild.mentions.dates import day, find_dates, headed_dates, is_birth_date
from kgbuild.mentions.offsets import NEXT, OPERATION, PREVIOUS, VISIT, Offset, find_offsets
from kgbuild.mentions.sentences import sentences_of
from kgbuild.records import (
    ADMISSION,
    CALENDAR,
    DISCHARGE,
    NOTE,
    SURGERY,
    Context,
    Dates,
    LinkedNote,
    Mention,
    Tie,
)

UNRESOLVED, BIRTH = "unresolved", "birth"
ANCHORING = {
    ADMISSION: re.compile(r"admi(?:tted|ssion)|hospitali[sz]", re.I),
    DISCHARGE: re.compile(r"discharged", re.I),
    SURGERY: re.compile(rf"\b(?:{OPERATION})", re.I),
    VISIT: re.compile(r"present(?:ed|s)|admi(?:tted|ssion)|referred|visited|consulted", re.I),
}
_PREPOSITION = re.compile(
    r"\b(?:(?P<upto>before|prior\s+to|until|till|by)|(?P<onward>after|since|from|between)|(?P<ahead>in)|"
    r"(?P<lasting>for|x|over|during))\s+(?:(?:the|an?|about|around|approximately|past|last)\s+){0,2}\Z",
    re.I,
)
# What lies beyond one of these has a time of its own.
_BARRIER = re.compile(
    r";|\b(?:but|after|before|following|followed\s+by|prior|because|due\s+to|since|until|then|later|"
    r"subsequently|eventually|previously|earlier|which|who|when|while|whereas|although|despite|for|"
    r"history|s/p|status\s+post|known|now|had\s+been|x\s?\d+)\b",
    re.I,
)
_RANGE = re.compile(r"\s*(?:to|until|through|and|[-–])\s*", re.I)
_SEPARATOR = re.compile(r",|\b(?:and|with)\b", re.I)
_VERB = re.compile(r"\b(?:is|was|were|ha[sd]|began|underwent|took|takes|[a-z]{3,}ed)\b", re.I)
_REACH, _LOOK_BACK = 300, 200  # In characters from a time, and in events back to an anchor.


def expressions(text: str, dates: Dates, order: str | None) -> list[Offset]:
    """The times in the text, in order. A date is an offset from the calendar's start."""
    written = day(dates.note) if dates.note else None
    found = [
        Offset(
            start,
            end,
            BIRTH if is_birth_date(text, start) else CALENDAR if days else UNRESOLVED,
            *(days or (0, 0)),
        )
        for start, end, days in find_dates(text, order, written)
    ]
    kept: list[Offset] = []
    for each in sorted([*found, *find_offsets(text)], key=lambda each: each.start):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


class _Time(NamedTuple):
    """`opening` is where its preposition starts, which `role` names."""

    offset: Offset
    opening: int
    role: str | None
    mention: str | None


class _Tier:
    def __init__(
        self, text: str, mentions: Sequence[Mention], contexts: Sequence[Context], dates: Dates
    ) -> None:
        self._text, self._dates = text, dates
        own = [(m, c) for m, c in zip(mentions, contexts, strict=True) if m.kind == "event"]
        self._events, self._contexts = [m for m, _ in own], {m.id: c for m, c in own}
        self._starts = [event.start for event in self._events]
        self._times = [mention for mention in mentions if mention.kind == "time"]
        self._time_starts = [mention.start for mention in self._times]
        self.ties: dict[str, Tie] = {}

    def _within(self, start: int, end: int) -> list[Mention]:
        return self._events[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _told_before(self, place: int) -> Iterator[Mention]:
        last = bisect_left(self._starts, place)
        told = reversed(self._events[max(0, last - _LOOK_BACK) : last])
        return (
            event
            for event in told
            if not (self._contexts[event.id].hypothetical or self._contexts[event.id].family)
        )

    def time(self, offset: Offset) -> _Time:
        lead = _PREPOSITION.search(self._text, max(0, offset.start - 40), offset.start)
        last = bisect_left(self._time_starts, offset.end)
        own = next(
            (m.id for m in self._times[max(0, last - 3) : last] if m.end > offset.start), None
        )
        # "After a week" and "for the past year" have used their preposition up.
        role = lead.lastgroup if lead and offset.anchor != VISIT else None
        role = None if role == "onward" and offset.anchor == PREVIOUS and offset.low > 0 else role
        return _Time(
            offset, lead.start() if lead else offset.start, role, own if offset.named else None
        )

    def _behind(self, time: _Time, limit: int) -> list[Mention]:
        """The events of a time that follows them, back to the start of their clause."""
        text, start = self._text, max(limit, time.opening - _REACH)
        for barrier in _BARRIER.finditer(text, start, time.opening):
            start = barrier.end()
        for separator in _SEPARATOR.finditer(text, start, time.opening):
            if _VERB.search(text, start, separator.start()) and (
                _VERB.search(text, separator.end(), time.opening)
                or not self._within(separator.end(), time.opening)
            ):
                start = separator.end()
        return self._within(start, time.opening)

    def _ahead(self, time: _Time, limit: int, whole: bool) -> list[Mention]:
        """The events of a time that comes first. Otherwise, just the rest of its own phrase."""
        start, end = time.offset.end, min(limit, time.offset.end + _REACH)
        if time.offset.anchor == VISIT and (
            history := re.match(r"['’]?[\s-]+history", self._text[start:end], re.I)
        ):
            start, whole = start + history.end(), True
        for pattern in (_BARRIER,) if whole else (_BARRIER, _SEPARATOR):
            end = stop.start() if (stop := pattern.search(self._text, start, end)) else end
        return self._within(start, end)

    def _anchor(self, offset: Offset, first: int) -> tuple[str | None, str | None]:
        """The anchor's name, or else its mention. `first` is where the time's own events start."""
        name, text = offset.anchor, self._text
        dated = {ADMISSION: self._dates.admitted, DISCHARGE: self._dates.discharged}
        if name == PREVIOUS:
            told = (
                e.id
                for e in self._told_before(first)
                if self._contexts[e.id].tense != context.HISTORY or e.id in self.ties
            )
            return (None, to) if (to := next(told, None)) else (UNRESOLVED, None)
        if name == NEXT:
            named = self._within(offset.end, offset.end + 40)[:1]
            if not named or re.search(r"[,.;]", text[offset.end : named[0].start]):
                return UNRESOLVED, None
            words = named[0].words(text).lower()
            same = (e.id for e in self._told_before(first) if e.words(text).lower() == words)
            return None, next(same, named[0].id)
        if name == VISIT and self._dates.admitted:
            return ADMISSION, None
        if name in ANCHORING and not dated.get(name):
            told_of = [
                e for e in self._told_before(offset.start) if ANCHORING[name].search(e.words(text))
            ]
            # An operation in the past history is not the one that days are counted from.
            recent = [
                e.id
                for e in told_of
                if self._contexts[e.id].tense != context.HISTORY
                and not self._contexts[e.id].negated
            ]
            # "Presents with" is today's visit. "Presented with" may be long past.
            if name == VISIT and (not recent or self._contexts[recent[0]].tense == context.PRESENT):
                return NOTE, None
            if recent:
                return None, recent[0]
        return name, None

    def _tie(self, time: _Time, events: list[Mention], until: Offset | None, lasting: int) -> None:
        offset = time.offset
        if offset.anchor == NEXT:
            events = [
                event
                for event in events
                if event not in self._within(offset.end, offset.end + 40)[:1]
            ]
        anchor, to = self._anchor(offset, min([offset.start, *(event.start for event in events)]))
        if anchor in (UNRESOLVED, BIRTH):
            return
        if time.mention:
            self.ties.setdefault(
                time.mention, Tie(time.mention, offset.low, offset.high, anchor, to)
            )
        low = None if time.role == "upto" else 0
        high = None if time.role == "onward" else lasting
        for event in events:
            if event.id == to:
                continue
            if until:
                tie = Tie(event.id, offset.low, until.high, CALENDAR)
            elif time.mention and self.ties[time.mention][1:3] == offset[3:5]:
                tie = Tie(event.id, low, high, to=time.mention)
            else:
                ends = (
                    None if x is None else x + y
                    for x, y in ((low, offset.low), (high, offset.high))
                )
                tie = Tie(event.id, next(ends), next(ends), anchor, to)
            self.ties.setdefault(event.id, tie)

    def _planned(self, time: _Time, start: int, end: int) -> _Time:
        """ "In two weeks" is a date in a plan, and elsewhere how long something took."""
        if time.offset.anchor is None and time.role == "ahead":
            near = self._within(
                max(start, time.opening - _REACH), min(end, time.offset.end + _REACH)
            )
            asked = re.match(
                r"[-*•\s]*(?:return|follow[\s-]?up|review|repeat|recheck)\b",
                self._text[start : start + 30],
                re.I,
            )
            if asked or any(self._contexts[event.id].tense == context.FUTURE for event in near):
                return time._replace(offset=time.offset._replace(anchor=NOTE))
        return time

    def sentence(self, start: int, end: int, times: list[_Time]) -> None:
        times = [self._planned(time, start, end) for time in times]
        durations = [time for time in times if time.offset.anchor is None]
        self.ties.update(
            {t.mention: Tie(t.mention, *t.offset[3:5]) for t in durations if t.mention}
        )
        lasting = max((time.offset.high for time in durations if time.role == "lasting"), default=0)
        times = [time for time in times if time.offset.anchor]
        ranges = {
            first: second
            for first, second in pairwise(times)
            if first.offset.anchor == second.offset.anchor == CALENDAR
            and first.role == "onward"
            and first.offset.low <= second.offset.high
            and _RANGE.fullmatch(self._text, first.offset.end, second.offset.start)
        }
        fronted = False
        for number, time in enumerate(times):
            after = times[number + 1].opening if times[number + 1 :] else end
            behind = (
                []
                if fronted
                else self._behind(time, times[number - 1].offset.end if number else start)
            )
            behind = [event for event in behind if event.id not in self.ties]
            until = ranges[time].offset if time in ranges else None
            if until:
                after = times[number + 2].opening if times[number + 2 :] else end
            ahead = self._ahead(time._replace(offset=until or time.offset), after, whole=not behind)
            if time.offset.anchor == VISIT and ahead:
                behind = []  # "Presented with a 4-day history of fever" dates the fever.
            fronted = (
                not behind and bool(ahead) and not _BARRIER.search(self._text, ahead[-1].end, after)
            )
            self._tie(time, behind + ahead, until, lasting)


def find_ties(
    text: str,
    mentions: Sequence[Mention],
    contexts: Sequence[Context],
    dates: Dates,
    order: str | None,
) -> tuple[Tie, ...]:
    sentences, tier = sentences_of(text), _Tier(text, mentions, contexts, dates)
    found = expressions(text, dates, order) if mentions else []
    for number, own in groupby(found, lambda offset: sentences.number(offset.start)):
        tier.sentence(*sentences.span(number), list(map(tier.time, own)))
    return tuple(tier.ties[mention.id] for mention in mentions if mention.id in tier.ties)


def interpreted(linked: LinkedNote) -> LinkedNote:
    """With all that the text says about its mentions."""
    note = linked.note
    dates = headed_dates(
        note.text, Dates(note.date, note.admitted, note.discharged), note.date_order
    )
    contexts = context.contexts(note.text, note.mentions)
    ties = find_ties(note.text, note.mentions, contexts, dates, note.date_order)
    return linked._replace(contexts=contexts, ties=ties, dates=dates)
