"""All of a patient's notes as one timeline: dates for the events, and links between the notes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from kgbuild import files
from kgbuild.mentions.dates import day, iso
from kgbuild.mentions.sentences import sentences_of
from kgbuild.mentions.ties import ANCHORING
from kgbuild.records import (
    ADMISSION,
    CALENDAR,
    INFERRED,
    NOTE,
    RELATION_TO,
    STATED,
    SURGERY,
    Dates,
    Event,
    Join,
    LinkedNote,
    Patient,
    Prediction,
    Span,
)
from kgbuild.temporal.bounds import Bounds, spread
from kgbuild.temporal.calendar import in_order, known_anchors, resolve
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.documents import relations
from kgbuild.temporal.labels import AFTER, BEFORE, OVERLAP

SAME_CONCEPT = "SAME_CONCEPT"
# An operation or an admission in an earlier note anchors a later one's days for this long.
_SAME_STAY = 90
Entry = tuple[LinkedNote, Prediction | None]


class _Placed(NamedTuple):
    """`when` is a day to sort by, which never falls within a note."""

    when: float
    event: Event


def inputs(entries: Sequence[Entry]) -> str:
    return files.digest(
        sorted((linked.digest, made.inputs if made else "") for linked, made in entries)
    )


def _limits(related: Mapping[str, str], dates: Dates) -> Bounds:
    """What an event's relations to the note's own dates say of its date."""
    written, admitted = (day(date) if date else None for date in dates[:2])
    to_note, to_admission = (related.get(RELATION_TO[anchor]) for anchor in (NOTE, ADMISSION))
    if to_note == AFTER:
        return Bounds(written, None)
    if to_admission:
        return Bounds(admitted if to_admission in (OVERLAP, AFTER) else None, written)
    return Bounds(written if to_note == OVERLAP else None, written)


def _place(linked: LinkedNote, made: Prediction | None, known: Mapping[str, Span]) -> list[Event]:
    note, dates = linked.note, linked.dates or Dates()
    ids, sentences = [mention.id for mention in note.mentions], sentences_of(note.text)
    closure = Closure(made.timeline if made else (), bool(made and made.intervals), ids)
    spans = resolve(linked.ties, known)
    stated = {m: Bounds(s.low, s.high) for m, s in spans.items() if s.origin == CALENDAR}
    learned = {(a.mention, a.name): a.value for a in (made.to_document if made else ())}
    related = {
        mention.id: relations(mention.id, context, stated.get(mention.id, Bounds()), dates, learned)
        for mention, context in zip(note.mentions, linked.contexts, strict=True)
        if mention.kind == "event"
    }
    bounds = spread(
        closure, ids, linked.ties, known, {m: _limits(own, dates) for m, own in related.items()}
    )
    moments = {m: number for number, moment in enumerate(closure.moments(ids)) for m in moment}
    events = []
    for mention, grounding, context in zip(
        note.mentions, linked.groundings, linked.contexts, strict=True
    ):
        own, given = list(map(iso, bounds[mention.id])), stated.get(mention.id, Bounds())
        bases = [
            date and (INFERRED if sure is None else STATED)
            for date, sure in zip(own, given, strict=True)
        ]
        to_note, to_admission, to_discharge = map(
            related.get(mention.id, {}).get, RELATION_TO.values()
        )
        events.append(
            Event(
                note.note_id,
                mention.id,
                dates.note,
                mention.kind,
                mention.words(note.text),
                sentences.around(mention.start, mention.end),
                grounding.concept.id if grounding.concept else None,
                context,
                moments[mention.id],
                to_note,
                to_admission,
                to_discharge,
                *(own[0], own[1], bases[0], bases[1]),
                None if mention.id in stated else spans.get(mention.id),
            )
        )
    return events


def is_dated(event: Event) -> bool:
    return event.earliest_basis == event.latest_basis == STATED


def _span(event: Event) -> Span:
    return Span(CALENDAR, day(event.earliest or ""), day(event.latest or ""))


def _sorted(events: Sequence[Event]) -> Iterator[_Placed]:
    """A note's events in its own order, each with the day by which it joins the other notes'."""
    ordered = sorted(events, key=lambda event: event.moment)
    days = [day(date) if (date := e.earliest or e.latest) else float("inf") for e in ordered]
    for place in range(len(days) - 2, -1, -1):
        days[place] = min(days[place], days[place + 1])
    # A stated date stands, even if the note's order left it among others.
    return (
        _Placed(day(e.earliest or "") if is_dated(e) else when, e)
        for when, e in zip(days, ordered, strict=True)
    )


def _joins(events: Sequence[Event]) -> Iterator[Join]:
    real = [event for event in events if event.kind == "event" and event.context.factual]
    dated = {place: _span(event) for place, event in enumerate(real) if is_dated(event)}
    ends = [(real[a], real[b], BEFORE) for a, b in dict.fromkeys(in_order(dated))]
    by_concept: dict[str, list[Event]] = {}
    for event in real:
        if event.concept:
            by_concept.setdefault(event.concept, []).append(event)
    ends += [(a, b, SAME_CONCEPT) for own in by_concept.values() for a, b in pairwise(own)]
    return (Join(*a[:2], *b[:2], relation) for a, b, relation in ends if a.note_id != b.note_id)


def _anchors_in(events: Sequence[Event]) -> dict[str, Span]:
    dated = sorted(
        (e for e in events if is_dated(e) and e.kind == "event" and e.context.factual), key=_span
    )
    return {
        name: _span(e)
        for e in dated
        for name in (ADMISSION, SURGERY)
        if ANCHORING[name].search(e.text)
    }


def timeline(entries: Sequence[Entry]) -> Patient:
    """A note's dates depend only on itself and on notes of earlier days."""
    placed: list[_Placed] = []
    history: list[tuple[int, dict[str, Span]]] = []
    for linked, made in sorted(
        entries, key=lambda e: ((e[0].dates or Dates()).note or "~", e[0].note.note_id)
    ):
        own = known_anchors(linked.dates)
        today = own[NOTE].low or 0 if NOTE in own else 0
        recent = {
            name: span
            for written, anchors in history[-50:]
            for name, span in anchors.items()
            if written < today and 0 <= today - (span.low or 0) <= _SAME_STAY
        }
        events = _place(linked, made, {**recent, **own})
        history.append(
            (today, {**_anchors_in(events), **{n: s for n, s in own.items() if n == ADMISSION}})
        )
        placed += _sorted(events)
    ordered = [each.event for each in sorted(placed, key=lambda each: each.when)]
    moments: dict[tuple[str, int], int] = {}
    events = [
        e._replace(moment=moments.setdefault((e.note_id, e.moment), len(moments))) for e in ordered
    ]
    events.sort(key=lambda event: event.moment)
    return Patient(
        entries[0][0].note.patient_id, inputs(entries), tuple(events), tuple(_joins(events))
    )
