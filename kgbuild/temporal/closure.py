"""What a set of links implies. Events are points and OVERLAP is equality."""

from collections.abc import Iterable

import networkx as nx

from kgbuild.records import Link
from kgbuild.temporal.labels import AFTER, BEFORE, OVERLAP, fold


class Closure:
    def __init__(self, links: Iterable[Link]) -> None:
        no_later, strict = nx.DiGraph(), []
        for source, target, relation, _ in links:
            label = fold(relation)
            if label in (BEFORE, OVERLAP):
                no_later.add_edge(source, target)
            if label in (AFTER, OVERLAP):
                no_later.add_edge(target, source)
            if label in (BEFORE, AFTER):
                strict.append((source, target))
        self._order = nx.condensation(no_later)
        self._moment: dict[str, int] = self._order.graph.get("mapping", {})
        self._cyclic = {self._moment[a] for a, b in strict if self._moment[a] == self._moment[b]}

    @property
    def contradictory(self) -> bool:
        return bool(self._cyclic)

    def relation(self, source: str, target: str) -> str | None:
        """None where nothing follows, or where the links contradict themselves."""
        a, b = self._moment.get(source), self._moment.get(target)
        if a is None or b is None:
            return None
        if a == b:
            return None if a in self._cyclic else OVERLAP
        if nx.has_path(self._order, a, b):
            return BEFORE
        return AFTER if nx.has_path(self._order, b, a) else None

    def moments(self, reading_order: list[str]) -> list[list[str]]:
        """The mentions that happen together, earliest first. Ties go by the order of the text."""
        members: dict[int, list[str]] = {}
        for mention in reading_order:
            if mention in self._moment:
                members.setdefault(self._moment[mention], []).append(mention)
        first = {moment: place for place, moment in enumerate(members)}
        return [members[m] for m in nx.lexicographical_topological_sort(self._order, first.get)]
