"""Graphs as networkx objects, and the merged graph as GraphML."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
from lxml import etree

from kgbuild.files import new_file
from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph, subgraphs
from kgbuild.markup import NOT_XML
from kgbuild.records import PATIENT, NoteGraph
from kgbuild.temporal.calendar import DATED

_KEYS = {
    "graph": "format_version",
    "node": "kind name type node_index start end mention_id note_id patient_id",
    "edge": "relation source predicate model prompt primekg probability stage",
}
_NUMBERS = {
    **dict.fromkeys(("format_version", "node_index", "start", "end"), "long"),
    "probability": "double",
}


def _writable(**fields: Any) -> dict[str, Any]:
    """GraphML has no null, and XML no control characters."""
    return {
        name: NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }


def _node(note: NoteSubgraphs, row: int) -> tuple[str, dict[str, Any]]:
    if row >= len(note.mentions):
        concept = note.concepts[row - len(note.mentions)]
        fields = _writable(kind="concept", **concept._asdict())
        return fields.pop("id"), fields
    mention = note.mentions[row]
    return json.dumps([note.note_id, mention.id]), _writable(
        kind=mention.kind,
        name=mention.words(note.text),
        type=mention.type,
        start=mention.start,
        end=mention.end,
        mention_id=mention.id,
        note_id=note.note_id,
        patient_id=note.patient_id,
    )


def _add(
    graph: nx.MultiDiGraph, note: NoteSubgraphs, rows: Iterable[int], edges: Iterable[int]
) -> dict[int, str]:
    nodes = {row: _node(note, row) for row in rows}
    graph.add_nodes_from(nodes.values())
    for edge in map(note.edges.__getitem__, edges):
        fields = _writable(**edge._asdict())
        head, tail = nodes[fields.pop("head")][0], nodes[fields.pop("tail")][0]
        if edge.tail < len(note.mentions):
            fields["stage"] = "dated" if edge.relation in DATED else "draft"
        graph.add_edges_from([(head, tail, fields)])
    return {row: name for row, (name, _) in nodes.items()}


def pair_network(note: NoteSubgraphs, pair: Subgraph) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    names = _add(graph, note, note.nodes_of(pair), pair.edges)
    ends = {"source": names[pair.source], "target": names[pair.target]}
    graph.graph.update(_writable(note_id=note.note_id, label=pair.label, **ends))
    return graph


def _element(tag: str, names: dict[str, str], fields: dict[str, Any]) -> Any:
    element = etree.Element(tag, names)
    for name, value in fields.items():
        etree.SubElement(element, "data", key=f"{tag}_{name}").text = str(value)
    return element


def _elements(notes: Iterable[NoteGraph]) -> Iterator[Any]:
    seen: set[object] = set()  # Notes share their concepts and knowledge edges.
    for note in notes:
        table, graph = subgraphs(note, ()), nx.MultiDiGraph()
        names = _add(graph, table, range(len(table.nodes)), range(len(table.edges)))
        by_id = {mention.id: names[row] for row, mention in enumerate(note.mentions)}
        for source, target, relation, probability in note.timeline:
            fields = _writable(
                source=PATIENT, relation=relation, probability=probability, stage="timeline"
            )
            graph.add_edges_from([(by_id[source], by_id[target], fields)])
        for name, fields in graph.nodes(data=True):
            if name not in seen:
                seen.update([name] if fields["kind"] == "concept" else [])
                yield _element("node", {"id": name}, fields)
        for head, tail, fields in graph.edges(data=True):
            if (key := (head, tail, *fields.values())) not in seen:
                seen.update([key] if fields["source"] != PATIENT else [])
                yield _element("edge", {"source": head, "target": tail}, fields)


def write_graphml(path: Path, notes: Iterable[NoteGraph]) -> dict[str, int]:
    """A note at a time. networkx's own writer needs the whole graph in memory."""
    counts = Counter(nodes=0, edges=0)
    with new_file(path) as scratch, etree.xmlfile(str(scratch), encoding="utf-8") as out:
        out.write_declaration()
        with out.element("graphml", nsmap={None: "http://graphml.graphdrawing.org/xmlns"}):
            for tag, names in _KEYS.items():
                for name in names.split():
                    described = {
                        "for": tag,
                        "attr.name": name,
                        "attr.type": _NUMBERS.get(name, "string"),
                    }
                    out.write(etree.Element("key", {"id": f"{tag}_{name}", **described}), "\n")
            with out.element("graph", edgedefault="directed"):
                out.write(*_element("graph", {}, {"format_version": 1}))
                for element in _elements(notes):
                    counts[f"{element.tag}s"] += 1
                    out.write(element, "\n")
    return dict(counts)
