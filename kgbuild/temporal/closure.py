"""What a set of links implies, what contradicts it, and which of its links can go."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush

from kgbuild.records import Link
from kgbuild.temporal.labels import constraints, inferable
from kgbuild.temporal.points import Points


class Closure:
    """Links are taken in order. One that contradicts those before it is set aside.

    With `intervals`, labels mean what they do in THYME and E3C, else what they do in i2b2.
    Naming the `mentions` in text order changes no answer, and keeps a long note's searches short.
    """

    def __init__(
        self, links: Iterable[Link] = (), intervals: bool = False, mentions: Iterable[str] = ()
    ) -> None:
        self.intervals, self.points = intervals, Points()
        self._ends: dict[str, tuple[int, int]] = {}
        for mention in mentions:
            self._of(mention)
        self.contradictions = [link for link in links if not self.add(link)]

    def _of(self, mention: str) -> tuple[int, int]:
        if mention not in self._ends:
            start = end = self.points.new()
            if self.intervals:
                self.points.order(start, end := self.points.new())
            self._ends[mention] = start, end
        return self._ends[mention]

    def start(self, mention: str) -> int:
        return self.points.find(self._of(mention)[0])

    def end(self, mention: str) -> int:
        return self.points.find(self._of(mention)[1])

    def demands(self, link: Link) -> list[tuple[int, str, int]]:
        ends, find = self._of(link[0]) + self._of(link[1]), self.points.find
        asked = constraints(link[2], self.intervals)
        return [(find(ends[x]), sign, find(ends[y])) for x, sign, y in asked]

    def implies(self, link: Link) -> bool:
        demands, precedes = self.demands(link), self.points.precedes
        holding = (x == y if sign == "=" else precedes(x, y) for x, sign, y in demands)
        return bool(demands) and all(holding)

    def allows(self, link: Link) -> bool:
        # No label has two constraints that could be possible apart and not together.
        precedes = self.points.precedes
        return not any(
            precedes(y, x) or (precedes(x, y) if sign == "=" else x == y)
            for x, sign, y in self.demands(link)
        )

    def add(self, link: Link) -> bool:
        """Whether it was taken."""
        if not self.allows(link):
            return False
        for x, sign, y in self.demands(link):
            (self.points.join if sign == "=" else self.points.order)(x, y)
        return True

    def relation(self, source: str, target: str) -> str | None:
        """The most specific label that follows, if any does."""
        labels = inferable(self.intervals)
        return next((each for each in labels if self.implies(Link(source, target, each))), None)

    def moments(self, reading_order: Sequence[str]) -> list[list[str]]:
        """The mentions that start together, earliest first. Ties go by the order of the text."""
        members: dict[int, list[str]] = {}
        first: dict[int, int] = {}
        for place, mention in enumerate(reading_order):
            members.setdefault(self.start(mention), []).append(mention)
            first.setdefault(self.start(mention), place)
        points, later = self.points.in_order(), self.points.later
        # A moment is as urgent as the first in the text of those that have to wait for it.
        urgency = {point: first.get(point, len(reading_order)) for point in points}
        for point in reversed(points):
            urgency[point] = min([urgency[point], *(urgency[other] for other in later[point])])
        waiting = Counter(other for point in points for other in later[point])
        ready = [(urgency[p], first.get(p, -1), p) for p in points if not waiting[p]]
        heapify(ready)
        found = []
        while ready:
            point = heappop(ready)[2]
            found += [members[point]] if point in members else []
            for other in later[point]:
                waiting[other] -= 1
                if not waiting[other]:
                    heappush(ready, (urgency[other], first.get(other, -1), other))
        return found


def reduction(
    links: Sequence[Link], intervals: bool = False, mentions: Iterable[str] = ()
) -> list[Link]:
    """Of links with no contradiction, a set that implies them all and has none to spare.

    Where there is a choice, the earlier link stays.
    """
    closure, kept = Closure((), intervals, mentions), dict.fromkeys(links, True)
    signs = {link: [c[1] for c in constraints(link.relation, intervals)] for link in kept}
    for link in sorted((x for x in kept if "=" in signs[x]), key=lambda x: -len(signs[x])):
        kept[link] = not closure.implies(link) and closure.add(link)
    ordering = {x: [(a, b) for a, _, b in closure.demands(x)] for x in kept if "<" in signs[x]}
    points = closure.points
    # An interval's own start-before-end is one use that no link can take away.
    uses = Counter((a, b) for a in points.in_order() for b in points.later[a])
    for steps in ordering.values():
        uses.update(steps)
    for step in uses:
        points.order(*step)
    for link, steps in reversed(ordering.items()):
        uses.subtract(steps)
        only = [step for step in steps if not uses[step]]
        for step in only:
            points.unorder(*step)
        kept[link] = not all(points.precedes(*step) for step in only)
        if kept[link]:
            uses.update(steps)
            for step in only:
                points.order(*step)
    return [link for link, stays in kept.items() if stays]
