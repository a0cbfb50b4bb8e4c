"""Choosing the part of PrimeKG that a note needs."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from kgbuild.knowledge.pack import Pack
from kgbuild.knowledge.relations import CAPS, HUB_RELATIONS
from kgbuild.records import CURATED, SAME_AS, Concept, Fact, Grounding, Knowledge

NEIGHBOURS = 12
SHARED_NEIGHBOURS = 2
# Two-step paths are sought this many linked events apart, which keeps a long note's cost linear.
PATH_REACH = 32
_SUBJECTS = {"drug": 0, "exposure": 1, "disease": 2, "effect/phenotype": 3, "anatomy": 4}

_Edge = tuple[int, int, int]  # A node's row, a relation's number, another node's row.


class _Around(NamedTuple):
    chosen: list[_Edge]
    steps: dict[int, int]  # The best relation to each neighbour, hub relations aside.


class Neighbourhoods:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._caps = [CAPS.get(name, 1) for name, _ in pack.relations]
        self._first_hub = sum(name not in HUB_RELATIONS for name, _ in pack.relations)
        self._around = lru_cache(maxsize=8192)(self._look_around)
        self._end = cache(self._reading_order)

    def _look_around(self, row: int) -> _Around:
        neighbours, kinds = self._pack.edges(row)
        bounds = kinds.searchsorted(np.arange(len(self._caps) + 1, dtype=kinds.dtype)).tolist()
        chosen = [
            (row, kind, neighbour)
            for kind, cap in enumerate(self._caps)
            if bounds[kind] < bounds[kind + 1]
            for neighbour in neighbours[bounds[kind] : bounds[kind + 1]][:cap].tolist()
        ]
        end = bounds[self._first_hub]
        steps = zip(neighbours[:end][::-1].tolist(), kinds[:end][::-1].tolist(), strict=True)
        return _Around(chosen[:NEIGHBOURS], dict(steps))

    def _direct(self, rows: list[int]) -> Iterator[_Edge]:
        present = np.zeros(max(rows, default=0) + 2, bool)
        present[rows] = True
        for row in rows:
            neighbours, kinds = self._pack.edges(row)
            hit = present.take(neighbours, mode="clip")
            for kind, neighbour in zip(kinds[hit].tolist(), neighbours[hit].tolist(), strict=True):
                yield row, kind, neighbour

    def _two_steps(self, events: Sequence[Sequence[int]]) -> Iterator[_Edge]:
        pairs = dict.fromkeys(
            (a, b) if a < b else (b, a)
            for place, first in enumerate(events)
            for second in events[place + 1 : place + 1 + PATH_REACH]
            for a in first
            for b in second
            if a != b
        )
        for a, b in pairs:
            from_a, from_b = self._around(a).steps, self._around(b).steps
            if shared := from_a.keys() & from_b.keys():
                for middle in nsmallest(SHARED_NEIGHBOURS, shared):
                    yield a, from_a[middle], middle
                    yield b, from_b[middle], middle

    def relations_between(self, first: Sequence[int], second: Sequence[int]) -> set[str]:
        found = set()
        for row in first:
            neighbours, kinds = self._pack.edges(row)
            found.update(kinds[np.isin(neighbours, second)].tolist())
        return {self._pack.relations[kind][0] for kind in found}

    def of_events(self, events: Sequence[Sequence[int]]) -> Knowledge:
        """For events given as node rows, in text order: each node's own capped neighbourhood,
        every edge between two of the nodes, and their most specific shared neighbours."""
        events = [event for event in events if event]
        rows = list(dict.fromkeys(row for event in events for row in event))
        own = (edge for row in rows for edge in self._around(row).chosen)
        edges = dict.fromkeys(
            (a, kind, b) if a < b else (b, kind, a)
            for part in (own, self._direct(rows), self._two_steps(events))
            for a, kind, b in part
        )
        nodes = {row: self._pack.node(row) for a, _, b in edges for row in (a, b)}
        return Knowledge(tuple(nodes.values()), tuple(map(self._fact, edges)))

    def _reading_order(self, row: int) -> tuple[int, str]:
        """PrimeKG's edges have no direction. Ours is for reading: drug, indication, disease."""
        node = self._pack.node(row)
        return _SUBJECTS.get(node.type, len(_SUBJECTS)), node.id

    def _fact(self, edge: _Edge) -> Fact:
        head, tail = self._end(edge[0]), self._end(edge[2])
        if head > tail:
            head, tail = tail, head
        relation, shown = self._pack.relations[edge[1]]
        return Fact(head[1], relation, tail[1], CURATED, shown)

    def all_nodes(self) -> Iterator[Concept]:
        return map(self._pack.node, range(self._pack.node_count))

    def all_facts(self) -> Iterator[Fact]:
        """Each of PrimeKG's edges once."""
        for row in range(self._pack.node_count):
            neighbours, kinds = self._pack.edges(row)
            onward = neighbours > row
            for kind, other in zip(
                kinds[onward].tolist(), neighbours[onward].tolist(), strict=True
            ):
                yield self._fact((row, kind, other))


def same_as(groundings: Sequence[Grounding]) -> Knowledge:
    """The edges from concepts to their PrimeKG nodes, which is where the sources meet."""
    facts = (
        Fact(grounding.concept.id, SAME_AS, node.id, CURATED)
        for grounding in groundings
        # Nodes borrowed from a runner-up belong to that mention, not to the concept.
        if grounding.concept and not grounding.borrowed
        for node in grounding.nodes
    )
    concepts = (anchor for grounding in groundings for anchor in grounding.anchors)
    return Knowledge(tuple(dict.fromkeys(concepts)), tuple(dict.fromkeys(facts)))
