"""Graphs as networkx objects, and the merged graph as GraphML."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import networkx as nx

from kgbuild.files import new_file
from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph, subgraphs
from kgbuild.records import PATIENT, NoteGraph

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _writable(**fields: Any) -> dict[str, Any]:
    """GraphML has no null, and XML no control characters."""
    return {
        name: _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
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
        if edge.probability is not None:
            fields["stage"] = "draft"
        # Notes share their knowledge edges.
        if fields not in graph.get_edge_data(head, tail, default={}).values():
            graph.add_edges_from([(head, tail, fields)])
    return {row: name for row, (name, _) in nodes.items()}


def pair_network(note: NoteSubgraphs, pair: Subgraph) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    names = _add(graph, note, note.nodes_of(pair), pair.edges)
    ends = {"source": names[pair.source], "target": names[pair.target]}
    graph.graph.update(_writable(note_id=note.note_id, label=pair.label, **ends))
    return graph


def write_graphml(path: Path, notes: Iterable[NoteGraph]) -> dict[str, int]:
    graph = nx.MultiDiGraph(format_version=1)
    for note in notes:
        table = subgraphs(note, ())
        rows = range(len(table.mentions) + len(table.concepts))
        names = _add(graph, table, rows, range(len(table.edges)))
        by_id = {mention.id: names[row] for row, mention in enumerate(note.mentions)}
        for source, target, relation, probability in note.timeline:
            fields = {"relation": relation, "probability": probability, "stage": "timeline"}
            graph.add_edges_from([(by_id[source], by_id[target], {"source": PATIENT, **fields})])
    # GraphML wants each edge's id to be unique in the file, not just between its two ends.
    numbered = nx.create_empty_copy(graph)
    numbered.add_edges_from((a, b, n, d) for n, (a, b, d) in enumerate(graph.edges(data=True)))
    with new_file(path) as scratch:
        nx.write_graphml(numbered, scratch)
    return {"nodes": len(graph), "edges": graph.number_of_edges()}
