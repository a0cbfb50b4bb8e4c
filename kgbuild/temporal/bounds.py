"""Spreading known dates along a note's timeline."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kgbuild.records import CALENDAR, Span, Tie
from kgbuild.temporal.calendar import resolve
from kgbuild.temporal.closure import Closure

_ROUNDS = 3  # An inferred date can anchor an offset, whose date can then be spread in turn.


class Bounds(NamedTuple):
    """The first and last day on which something may have happened, as ordinals."""

    earliest: int | None = None
    latest: int | None = None

    def filled(self, other: "Bounds") -> "Bounds":
        """With an open end taken from `other`, unless that goes against the other end."""
        earliest, latest = self
        if latest is None and other.latest is not None and other.latest >= (earliest or 0):
            latest = other.latest
        if (
            earliest is None
            and other.earliest is not None
            and other.earliest <= (latest or other.earliest)
        ):
            earliest = other.earliest
        return Bounds(earliest, latest)


def _along(
    closure: Closure, mentions: Sequence[str], seeds: Mapping[str, Bounds]
) -> dict[str, Bounds]:
    together = defaultdict(list)
    for mention, bounds in seeds.items():
        together[closure.start(mention)].append(bounds)
    # Mentions at one moment that have different dates leave the others there anywhere among them.
    lows = {p: min(own) for p, all_ in together.items() if (own := [b[0] for b in all_ if b[0]])}
    highs = {p: max(own) for p, all_ in together.items() if (own := [b[1] for b in all_ if b[1]])}
    points, later, own_lows = closure.points.in_order(), closure.points.later, set(lows)
    for point in points:
        for other in later[point] - own_lows if point in lows else ():
            lows[other] = max(lows[point], lows.get(other, 0))
    for point in reversed(points):
        if point not in highs and (
            ahead := [highs[other] for other in later[point] if other in highs]
        ):
            highs[point] = min(ahead)
    starts = {mention: closure.start(mention) for mention in mentions}
    return {
        m: seeds.get(m, Bounds()).filled(Bounds(lows.get(p), highs.get(p)))
        for m, p in starts.items()
    }


def spread(
    closure: Closure,
    mentions: Sequence[str],
    ties: Sequence[Tie],
    known: Mapping[str, Span],
    limits: Mapping[str, Bounds],
) -> dict[str, Bounds]:
    """For each mention. A stated bound is never changed. `limits` narrow the inferred ones."""
    spans = resolve(ties, known)
    stated = {m: Bounds(*span[1:]) for m, span in spans.items() if span.origin == CALENDAR}
    seeds = dict(stated)
    origins = {span.origin[1:] for span in spans.values() if span.origin[0] == "#"}
    bounds = _along(closure, mentions, seeds)
    for _ in range(_ROUNDS):
        placed = {f"#{m}": Span(CALENDAR, *bounds[m]) for m in origins if any(bounds[m])}
        if not placed:
            break
        origins -= {name[1:] for name in placed}
        seeds.update(
            {
                m: Bounds(*s[1:])
                for m, s in resolve(ties, placed).items()
                if s.origin == CALENDAR and m not in stated
            }
        )
        bounds = _along(closure, mentions, seeds)
    for mention, (low, high) in limits.items():
        earliest, latest = bounds[mention]
        latest = min(filter(None, (latest, high)), default=None)
        earliest = earliest or low  # The timeline knows better than a default by tense.
        bounds[mention] = stated.get(mention, Bounds()).filled(Bounds(earliest, latest))
    return bounds
