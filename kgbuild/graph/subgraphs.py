"""Per-pair subgraphs: for each pair, a list of places in its note's table of edges."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

from kgbuild.knowledge.relations import CAPS, priority
from kgbuild.options import MAX_EDGES
from kgbuild.records import (
    CURATED,
    GENERATED,
    NAMES,
    PATIENT,
    SAME_AS,
    Concept,
    Mention,
    NoteGraph,
    Pair,
)
from kgbuild.temporal.calendar import DATED
from kgbuild.temporal.pairs import positions

_ANCHORS, _MIDDLES, _STAR, _DATES = 4, 4, 8, 4


class Edge(NamedTuple):
    """Its ends number the note's mentions first, then its concepts."""

    head: int
    tail: int
    relation: str
    source: str
    predicate: str | None = None
    model: str | None = None
    prompt: str | None = None
    primekg: str | None = None
    probability: float | None = None


class Subgraph(NamedTuple):
    """`label` is the gold relation. It travels beside the graph and is no part of it."""

    source: int
    target: int
    edges: tuple[int, ...]
    label: str | None = None

    @property
    def in_text_order(self) -> tuple[int, int]:
        return (
            (self.source, self.target) if self.source < self.target else (self.target, self.source)
        )


class NoteSubgraphs(NamedTuple):
    note_id: str
    patient_id: str
    text: str
    mentions: tuple[Mention, ...]
    concepts: tuple[Concept, ...]
    edges: tuple[Edge, ...]
    pairs: tuple[Subgraph, ...] = ()

    def keeping(self, wanted: Callable[[Edge], bool]) -> "NoteSubgraphs":
        """With only some of the edges in each subgraph."""
        kept = list(map(wanted, self.edges)).__getitem__
        pairs = (pair._replace(edges=tuple(filter(kept, pair.edges))) for pair in self.pairs)
        return self._replace(pairs=tuple(pairs))

    def rewired(self, edges: Sequence[Edge], max_edges: int = MAX_EDGES) -> "NoteSubgraphs":
        """With each pair's subgraph cut from this table of edges."""
        chooser = _Chooser(edges, len(self.mentions))
        pairs = (
            Subgraph(*p[:2], chooser.edges(*p.in_text_order, max_edges), p.label)
            for p in self.pairs
        )
        return self._replace(edges=tuple(edges), pairs=tuple(pairs))

    @property
    def nodes(self) -> list[Mention | Concept]:
        return [*self.mentions, *self.concepts]

    def nodes_of(self, pair: Subgraph) -> list[int]:
        """The pair's own two mentions come first."""
        ends = (end for edge in pair.edges for end in self.edges[edge][:2])
        return list(dict.fromkeys(chain((pair.source, pair.target), ends)))


def edge_table(graph: NoteGraph) -> list[Edge]:
    mentions = positions(graph.mentions)
    concepts = {c.id: row for row, c in enumerate(graph.knowledge.concepts, len(mentions))}
    return [
        *(
            Edge(mention, concepts[anchor], NAMES, PATIENT)
            for mention, anchors in enumerate(graph.anchors)
            for anchor in anchors
        ),
        *(
            Edge(mentions[source], mentions[target], relation, PATIENT, probability=probability)
            for source, target, relation, probability in (*graph.draft, *graph.dated)
        ),
        *(
            Edge(concepts[fact.head], concepts[fact.tail], fact.relation, *fact[3:])
            for fact in graph.knowledge.facts
        ),
    ]


class _Side(NamedTuple):
    """What one mention brings to all of its pairs. `drafts` has a row for each other end."""

    anchors: tuple[int, ...]
    names: list[int]
    drafts: dict[int, int]
    dated: list[int]
    generated: list[int]
    curated: list[int]

    def drafts_but(self, other: int) -> Iterable[int]:
        """Not the pair's own draft edge, which the classifier would learn to copy."""
        if other not in self.drafts:
            return self.drafts.values()
        return [row for end, row in self.drafts.items() if end != other]


class _Chooser:
    def __init__(self, edges: Sequence[Edge], mentions: int) -> None:
        self._edges = edges
        self._names: dict[int, list[int]] = defaultdict(list)
        self._dated: dict[int, list[int]] = defaultdict(list)
        self._same: dict[int, list[int]] = defaultdict(list)
        self._around: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for row, (head, tail, relation, source, *_) in enumerate(edges):
            if head < mentions <= tail:
                self._names[head] += [row][: _ANCHORS - len(self._names[head])]
            elif source == PATIENT and relation in DATED:
                for end in (head, tail):
                    self._dated[end] += [row][: _DATES - len(self._dated[end])]
            elif (relation, source) == (SAME_AS, CURATED):
                self._same[head].append(row)
            else:
                self._around[head].setdefault(tail, []).append(row)
                self._around[tail].setdefault(head, []).append(row)
        self._star = cache(self._choose_star)
        self._paths = cache(self._choose_paths)
        self._reach = cache(self._choose_reach)
        self._sides = [self._side(mention) for mention in range(mentions)]

    def _side(self, mention: int) -> _Side:
        names = self._names[mention]
        anchors = tuple(self._edges[row].tail for row in names)
        drafts = {end: rows[0] for end, rows in self._around[mention].items()}
        return _Side(anchors, names, drafts, self._dated[mention], *self._star(anchors))

    def _choose_star(self, anchors: tuple[int, ...]) -> tuple[list[int], list[int]]:
        rows = sorted({row for a in anchors for rows in self._around[a].values() for row in rows})
        generated = [row for row in rows if self._edges[row].source == GENERATED]
        curated, taken = [], Counter[str]()
        for row in sorted(rows, key=lambda row: priority(self._edges[row].relation)):
            relation, source = self._edges[row][2:4]
            if source == CURATED and taken[relation] < CAPS.get(relation, 1):
                taken[relation] += 1
                curated.append(row)
        return generated[:_STAR], curated[:_STAR]

    def _with_twins(self, node: int) -> Iterator[tuple[int, list[int]]]:
        """Each neighbour, and each PrimeKG node that a neighbour is, with the edges to it."""
        for neighbour, rows in self._around[node].items():
            yield neighbour, rows[:1]
            for same in self._same.get(neighbour, ()):
                yield self._edges[same].tail, [rows[0], same]

    def _choose_paths(self, first: tuple[int, ...], second: tuple[int, ...]) -> list[int]:
        direct = [row for a in first for b in second for row in self._around[a].get(b, ())]
        if first == second:
            return direct
        from_first, from_second = self._reach(first), self._reach(second)
        if not (shared := from_first.keys() & from_second.keys()):
            return direct
        middles = sorted(shared - {*first, *second}, key=lambda n: (len(self._around[n]), n))
        return direct + [row for n in middles[:_MIDDLES] for row in from_first[n] + from_second[n]]

    def _choose_reach(self, anchors: tuple[int, ...]) -> dict[int, list[int]]:
        return dict(reversed([step for anchor in anchors for step in self._with_twins(anchor)]))

    def edges(self, a: int, b: int, cap: int) -> tuple[int, ...]:
        """The pair's concepts, the short paths between them, then the three sources in turn."""
        x, y = self._sides[a], self._sides[b]
        drafts, stars = (x.drafts_but(b), y.drafts_but(a)), (x.generated, y.generated)
        rows = dict.fromkeys(
            chain(
                *zip_longest(x.names, y.names),
                self._paths(x.anchors, y.anchors),
                *zip_longest(*drafts, x.dated, y.dated, *stars, x.curated, y.curated),
            )
        )
        rows.pop(None, None)
        return tuple(rows)[:cap]


def subgraphs(
    graph: NoteGraph,
    pairs: Sequence[Pair],
    labels: Mapping[Pair, str] | None = None,
    max_edges: int = MAX_EDGES,
) -> NoteSubgraphs:
    """A pair's subgraph is the same whichever way round it is asked, and whatever else is asked."""
    place, gold = positions(graph.mentions), labels or {}
    bare = tuple(Subgraph(place[a], place[b], (), gold.get(Pair(a, b))) for a, b in pairs)
    note = NoteSubgraphs(*graph[:4], graph.knowledge.concepts, (), bare)
    return note.rewired(edge_table(graph), max_edges)
