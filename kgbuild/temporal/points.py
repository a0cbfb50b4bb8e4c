"""A partial order of points, built one constraint at a time.

It keeps a topological order up to date (Pearce and Kelly 2006), so a question about two points
searches only what lies between them. A note's links are mostly local, and so is the work.
"""

from collections.abc import Iterator


class Points:
    def __init__(self) -> None:
        self._leader: list[int] = []
        self.rank: list[int] = []
        self.later: list[set[int]] = []
        self._earlier: list[set[int]] = []

    def new(self) -> int:
        point = len(self._leader)
        self._leader.append(point)
        self.rank.append(point)
        self.later.append(set())
        self._earlier.append(set())
        return point

    def find(self, point: int) -> int:
        """The point that stands for all those equal to this one. The other methods take these."""
        leader = self._leader
        while leader[point] != point:
            leader[point] = leader[leader[point]]
            point = leader[point]
        return point

    def in_order(self) -> list[int]:
        return sorted(set(map(self.find, self._leader)), key=self.rank.__getitem__)

    def _between(self, start: int, end: int, steps: list[set[int]]) -> Iterator[int]:
        rank = self.rank
        low, high = sorted((rank[start], rank[end]))
        seen, waiting = {start}, [start]
        while waiting:
            yield (point := waiting.pop())
            for other in steps[point]:
                if low < rank[other] < high and other not in seen:
                    seen.add(other)
                    waiting.append(other)

    def precedes(self, a: int, b: int) -> bool:
        if self.rank[a] >= self.rank[b]:
            return False
        if b in self.later[a]:
            return True
        # From both ends in turn, since one end is often a dead end.
        ahead, behind = self._between(a, b, self.later), self._between(b, a, self._earlier)
        for x, y in zip(ahead, behind, strict=False):
            if b in self.later[x] or a in self._earlier[y]:
                return True
        return False

    def _move_ahead(self, a: int, b: int) -> None:
        """Ranks `a` before `b`, which must not precede it."""
        if self.rank[a] < self.rank[b]:
            return
        by_rank = self.rank.__getitem__
        moved = sorted(self._between(a, b, self._earlier), key=by_rank)
        moved += sorted(self._between(b, a, self.later), key=by_rank)
        for point, rank in zip(moved, sorted(map(by_rank, moved)), strict=True):
            self.rank[point] = rank

    def order(self, a: int, b: int) -> None:
        self._move_ahead(a, b)
        self.later[a].add(b)
        self._earlier[b].add(a)

    def unorder(self, a: int, b: int) -> None:
        self.later[a].discard(b)
        self._earlier[b].discard(a)

    def join(self, a: int, b: int) -> None:
        """Makes two points equal, of which neither precedes the other."""
        if a == b:
            return
        # Once they have changed places, the rank of either will do for both.
        self._move_ahead(*sorted((a, b), key=self.rank.__getitem__, reverse=True))
        gone, kept = sorted((a, b), key=lambda p: len(self.later[p]) + len(self._earlier[p]))
        self._leader[gone] = kept
        for steps, back in ((self.later, self._earlier), (self._earlier, self.later)):
            for other in steps[gone]:
                back[other].remove(gone)
                back[other].add(kept)
            steps[kept] |= steps[gone]
            steps[gone] = set()
