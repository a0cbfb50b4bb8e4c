"""Building a pack."""

import gc
import logging
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.knowledge import keys
from kgbuild.knowledge.concepts import Concepts, phenotype_ontology
from kgbuild.knowledge.pack import key_hash
from kgbuild.knowledge.primekg import Graph, Node, read_primekg
from kgbuild.knowledge.relations import CLINICAL_TYPES, priority
from kgbuild.knowledge.vocabularies import open_vocabulary
from kgbuild.records import is_cui

log = logging.getLogger(__name__)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Millions of small lists and no cycles: the collector would only walk them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _write(folder: Path, name: str, /, **columns: Any) -> None:
    table = pa.table(columns).combine_chunks()
    with pa.ipc.new_file(folder / f"{name}.arrow", table.schema) as writer:
        writer.write_table(table)


def _text(values: Sequence[str]) -> pa.Array:
    return pa.array(values, pa.large_string())


def _write_graph(folder: Path, graph: Graph) -> tuple[list[Node], list[tuple[str, str]], int]:
    """Nodes go clinical first, then by degree, so that a low row is a specific neighbour."""
    relations = sorted(graph.relations, key=lambda pair: (priority(pair[0]), pair))
    rank = np.array([relations.index(pair) for pair in graph.relations], np.int64)
    nodes = sorted(graph.nodes)
    x, y = np.searchsorted([node.node_index for node in nodes], graph.edges[:, :2]).T
    shape = (len(nodes), len(relations), len(nodes))
    loop = x == y
    x, y, kind = x[~loop], y[~loop], rank[graph.edges[~loop, 2]]
    # One number for each edge in each direction, so that mirrored rows fall together.
    codes = [np.ravel_multi_index((a, kind, b), shape) for a, b in ((x, y), (y, x)) if len(x)]
    unique = np.unique(np.concatenate(codes)) if codes else x
    x, kind, y = np.unravel_index(unique, np.maximum(shape, 1))
    degree = np.bincount(x, minlength=len(nodes))
    order = np.lexsort((degree, np.array([node.type not in CLINICAL_TYPES for node in nodes])))
    row = np.argsort(order)
    nodes = [nodes[place] for place in order]
    listed = np.lexsort((-row[y], kind, row[x]))
    _write(
        folder,
        "edges",
        neighbour=row[y][listed].astype(np.int32),
        relation=kind[listed].astype(np.int16),
    )
    _write(
        folder,
        "nodes",
        # The index tells apart nodes that share an id; the id, those of two graphs in one database.
        id=_text([f"{node.members[0]}#{node.node_index}" for node in nodes]),
        name=_text([node.name for node in nodes]),
        type=_text([node.type for node in nodes]),
        node_index=pa.array([node.node_index for node in nodes], pa.int64()),
        last_edge=np.cumsum(degree[order]),
    )
    return nodes, relations, len(x) // 2


def _write_concepts(folder: Path, concepts: Concepts) -> int:
    ids, labels, counts = [], [], []
    names: list[str] = []
    hashes = array("Q")
    for concept, own in concepts:
        ids.append(concept)
        labels.append(own[0])
        counts.append(len(own))
        names += own
        hashes.extend([key_hash(keys.key(name)) for name in own])
    narrower = concepts.narrower()
    children = [sorted(bisect_left(ids, child) for child in narrower.get(c, ())) for c in ids]
    _write(
        folder,
        "concepts",
        children=pa.array(children, pa.list_(pa.int32())),
        id=_text(ids),
        name=_text(labels),
        groups=np.array([concepts.groups.get(concept, 0) for concept in ids], np.int8),
        names=np.array(counts, np.int32),
        nodes=pa.array([concepts.nodes.get(c, ()) for c in ids], pa.list_(pa.int32())),
    )
    codes = np.frombuffer(hashes, np.uint64)
    order = np.argsort(codes, kind="stable")
    owners = np.repeat(np.arange(len(ids), dtype=np.int32), counts)
    _write(folder, "names", key=codes[order], concept=owners[order], name=_text(names).take(order))
    return len(names)


def build_pack(
    primekg: Sequence[Path], vocabularies: Sequence[Path], output: Path
) -> dict[str, Any]:
    sources = [(path, open_vocabulary(path)) for path in vocabularies]
    with files.new_folder(output, "pack") as folder, _no_collection():
        nodes, relations, edges = _write_graph(folder, read_primekg(primekg))
        concepts = Concepts()
        for path, entries in sources:
            log.info("Indexing %s", path.name)
            first = next(entries, None)
            if first is None:
                raise KgbuildError(f"{path}: there are no terms or exact mappings in it.")
            concepts.add([first])
            concepts.add(entries)
        concepts.join(nodes)
        if not concepts.names:
            raise KgbuildError("These sources hold no names. Add a vocabulary with --vocab.")
        reached = {row for c, rows in concepts.nodes.items() if is_cui(c) for row in rows}
        with_cui = Counter(nodes[row].type for row in reached)
        total = Counter(node.type for node in nodes)
        summary = {
            "concepts": len(concepts.names),
            "names": _write_concepts(folder, concepts),
            "nodes": len(nodes),
            "edges": edges,
            "share_of_nodes_with_a_cui": {
                kind: round(with_cui[kind] / total[kind], 3)
                for kind in CLINICAL_TYPES
                if total[kind]
            },
        }
        manifest = {
            "digest": files.digest(files.file_digest(*sorted(folder.iterdir())), relations),
            "sources": [path.name for path in (*primekg, *vocabularies)],
            "relations": relations,
            **summary,
        }
        files.write_manifest(folder, "pack", manifest)
    return summary


def build_starter_pack(folder: Path, graph: Path, terms: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "starter.lock"):
        if not folder.exists():
            build_pack([graph], [terms, phenotype_ontology()], folder)
