"""Following the text's ties from mention to mention, back to a date or to a common anchor."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kgbuild.mentions.dates import day
from kgbuild.records import (
    ADMISSION,
    CALENDAR,
    DISCHARGE,
    NOTE,
    Dates,
    Link,
    LinkedNote,
    Mention,
    Span,
    Tie,
)
from kgbuild.temporal.labels import BEFORE

# The edges that dates add to the classifier's graph.
AT, SAME_TIME, EARLIER = DATED = ("at", "same_time", "earlier")


def known_anchors(dates: Dates | None) -> dict[str, Span]:
    named = zip((NOTE, ADMISSION, DISCHARGE), dates or Dates(), strict=True)
    return {name: Span(CALENDAR, day(date), day(date)) for name, date in named if date}


def stated_spans(linked: LinkedNote) -> dict[str, Span]:
    """From the note alone."""
    return resolve(linked.ties, known_anchors(linked.dates))


def resolve(ties: Iterable[Tie], known: Mapping[str, Span]) -> dict[str, Span]:
    """Where each tied mention lies, and each that one is tied to. `known` places some origins."""
    by_mention = {tie.mention: tie for tie in ties if tie.to or tie.anchor}
    spans: dict[str, Span] = {}

    def at(origin: str) -> Span:
        return known.get(origin) or Span(origin, 0, 0)

    for mention in by_mention:
        chain: dict[str, Tie] = {}
        step: str | None = mention
        while step in by_mention and step not in spans and step not in chain:
            chain[step] = by_mention[step]
            step = by_mention[step].to
        if step is not None:
            spans.setdefault(step, at(f"#{step}"))
        for name, tie in reversed(chain.items()):
            base = spans[tie.to] if tie.to else at(tie.anchor or "")
            spans.setdefault(name, base.shifted(tie.low, tie.high))
    return spans


def _nearest(places: Sequence[int], place: int) -> int:
    middle = bisect_left(places, place)
    return min(places[max(0, middle - 1) : middle + 1], key=lambda other: abs(other - place))


def in_order(spans: Mapping[int, Span]) -> Iterator[tuple[int, int]]:
    """Each place with the nearest in the text of those just before it in time, and just after."""
    starting, ending = defaultdict(list), defaultdict(list)
    for place, (_, low, high) in sorted(spans.items()):
        starting[low].append(place)
        ending[high].append(place)
    lows, highs = (sorted(x for x in side if x is not None) for side in (starting, ending))
    for place, (_, low, high) in spans.items():
        if high is not None and (after := bisect_right(lows, high)) < len(lows):
            yield place, _nearest(starting[lows[after]], place)
        if low is not None and (before := bisect_left(highs, low)):
            yield _nearest(ending[highs[before - 1]], place), place


def stated_order(
    mentions: Sequence[Mention], ties: Sequence[Tie], spans: Mapping[str, Span]
) -> list[Link]:
    """BEFORE links that the text's dates and offsets prove."""
    origins: dict[str, dict[int, Span]] = defaultdict(dict)
    for place, mention in enumerate(mentions):
        if span := spans.get(mention.id):
            origins[span.origin][place] = span
    ends = [(mentions[a].id, mentions[b].id) for own in origins.values() for a, b in in_order(own)]
    # "Two days later" is later, however vague the date that it counts from.
    offsets = {tie.mention: tie for tie in ties if tie.to}
    for tie in offsets.values():
        last = offsets.get(tie.to or "", tie) if tie.low == tie.high == 0 else tie
        if last.to and (last.low or 0) > 0:
            ends.append((last.to, tie.mention))
        elif last.to and (last.high or 0) < 0:
            ends.append((tie.mention, last.to))
    return [Link(a, b, BEFORE, 1.0) for a, b in dict.fromkeys(ends)]


def dated_edges(linked: LinkedNote) -> tuple[Link, ...]:
    """What the text's dates tell the classifier."""
    note, ties, spans = linked.note, linked.ties, stated_spans(linked)
    edges = [Link(t.mention, t.to, AT) for t in ties if t.to and t.low == t.high == 0]
    last_at: dict[Span, str] = {}
    for mention in note.mentions:
        if mention.kind == "time" and (span := spans.get(mention.id)):
            edges += [Link(last_at[span], mention.id, SAME_TIME)] if span in last_at else []
            last_at[span] = mention.id
    edges += [Link(*link[:2], EARLIER) for link in stated_order(note.mentions, ties, spans)]
    return tuple(edges)
