"""Reading PrimeKG: kg.csv, nodes plus edges, or PyTDC's file, which has no node indexes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from kgbuild import delimited
from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name

_FIELDS = ("id", "type", "name", "source")
_RELATION = ("relation", "display_relation")
_NODES = ("node_index", *(f"node_{field}" for field in _FIELDS))
_EDGES = (*_RELATION, "x_index", "y_index")
_UNINDEXED = (*_RELATION, *(f"{end}_{field}" for end in "xy" for field in _FIELDS))
_PADDED = {"MONDO": "MONDO", "MONDO_grouped": "MONDO", "HPO": "HP", "UBERON": "UBERON", "GO": "GO"}


class Node(NamedTuple):
    node_index: int
    id: str
    type: str
    name: str
    source: str

    @property
    def members(self) -> list[str]:
        """The ids that the node stands for, with the prefix and zeros that PrimeKG dropped."""
        if self.source in _PADDED:
            return [f"{_PADDED[self.source]}:{code.zfill(7)}" for code in self.id.split("_")]
        return [f"{self.source.upper()}:{self.id}"]


class Graph(NamedTuple):
    """`edges` has a row for each of the file's: two node indexes and a place in `relations`."""

    nodes: list[Node]
    relations: list[tuple[str, str]]
    edges: NDArray[np.int64]


def _batches(path: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    line = delimited.first_line(path)
    types = {name: pa.int64() if name.endswith("_index") else pa.string() for name in columns}
    try:
        yield from pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                block_size=1 << 24, column_names=delimited.header(line), skip_rows=1
            ),
            pyarrow.csv.ParseOptions(delimiter=delimited.delimiter(line)),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=columns, null_values=[]),
        )
    except (pa.ArrowInvalid, OSError) as error:
        raise KgbuildError(f"{path}: truncated or damaged ({str(error)[:120]}).") from None


def _numbered(
    batch: pa.RecordBatch, columns: Sequence[str], numbers: dict[tuple[str, ...], int]
) -> NDArray[np.int64]:
    """A number for each row's values. Only the distinct ones pass through Python."""
    joined = pc.binary_join_element_wise(*(batch[c].cast(pa.string()) for c in columns), "\x1f")
    coded = joined.dictionary_encode()
    known = [
        numbers.setdefault(tuple(map(str.strip, value.split("\x1f"))), len(numbers))
        for value in coded.dictionary.to_pylist()
    ]
    return np.array(known, np.int64)[np.asarray(coded.indices, np.int64)]


def _has(path: Path, columns: Sequence[str]) -> bool:
    return set(columns) <= set(delimited.header(delimited.first_line(path)))


def _joined(path: Path) -> Graph:
    indexed = _has(path, _EDGES)
    fields = ("index", *_FIELDS) if indexed else _FIELDS
    x, y = ([f"{end}_{field}" for field in fields] for end in "xy")
    relations: dict[tuple[str, ...], int] = {}
    seen: dict[tuple[str, ...], int] = {}
    parts = [
        np.column_stack(
            [_numbered(b, x, seen), _numbered(b, y, seen), _numbered(b, _RELATION, relations)]
        )
        for b in _batches(path, [*_RELATION, *x, *y])
    ]
    if indexed:
        nodes = [Node(int(values[0]), *values[1:]) for values in seen]
    else:
        nodes = [Node(number, *values) for values, number in seen.items()]
    edges = np.concatenate(parts or [np.empty((0, 3), np.int64)])
    edges[:, :2] = np.array([node.node_index for node in nodes], np.int64)[edges[:, :2]]
    return Graph(nodes, [(name, shown) for name, shown in relations], edges)


def _apart(node_file: Path, edge_file: Path) -> Graph:
    nodes = [
        Node(*values)
        for batch in _batches(node_file, _NODES)
        for values in zip(*(batch[name].to_pylist() for name in _NODES), strict=True)
    ]
    relations: dict[tuple[str, ...], int] = {}
    parts = [
        np.column_stack([b["x_index"], b["y_index"], _numbered(b, _RELATION, relations)])
        for b in _batches(edge_file, _EDGES)
    ]
    edges = np.concatenate(parts or [np.empty((0, 3), np.int64)])
    missing = np.setdiff1d(edges[:, :2], [node.node_index for node in nodes])
    if missing.size:
        raise KgbuildError(
            f"{node_file} lacks node {missing[0]}, which {edge_file.name} uses. Is it truncated, "
            "or from another release?"
        )
    return Graph(nodes, [(name, shown) for name, shown in relations], edges)


def _beside(folder: Path, *stems: str) -> Path | None:
    tables = [
        f for f in sorted(folder.iterdir()) if plain_name(f).suffix in (".csv", ".tab", ".tsv")
    ]
    return next((f for stem in stems for f in tables if plain_name(f).stem == stem), None)


def _read(paths: Sequence[Path]) -> Graph:
    if len(paths) == 1 and paths[0].is_dir():
        found = _beside(paths[0], "kg", "edges", "kg_grouped", "primekg")
        if not found:
            raise KgbuildError(f"{paths[0]}: no kg.csv or edges.csv in this folder.")
        paths = [found]
    if len(paths) == 1 and _has(paths[0], _UNINDEXED):
        return _joined(paths[0])
    for path in paths:
        if not _has(path, _NODES) and not _has(path, _EDGES):
            raise KgbuildError(
                f"{path}: not a PrimeKG file. Give kg.csv, PyTDC's file, or nodes and edges."
            )
    nodes = next((p for p in paths if _has(p, _NODES)), None) or _beside(paths[0].parent, "nodes")
    edges = next((p for p in paths if _has(p, _EDGES)), None) or _beside(paths[0].parent, "edges")
    if not nodes or not edges or not set(paths) <= {nodes, edges}:
        raise KgbuildError(f"{paths[0]}: give --primekg one kg.csv, or both nodes and edges.")
    if not _has(nodes, _NODES) or not _has(edges, _EDGES):
        raise KgbuildError(f"{nodes} and {edges} are not PrimeKG's nodes and edges.")
    return _apart(nodes, edges)


def read_primekg(paths: Sequence[Path]) -> Graph:
    if not paths:
        return Graph([], [], np.empty((0, 3), np.int64))
    graph = _read(paths)
    if not len(graph.edges):
        raise KgbuildError(f"{paths[0]}: there are no edges in it. Is it truncated?")
    described: dict[int, Node] = {}
    for node in graph.nodes:
        if described.setdefault(node.node_index, node) != node:
            raise KgbuildError(
                f"{paths[0]}: node {node.node_index} is described in two ways. Is the file "
                "truncated, or made of two releases?"
            )
    return graph._replace(nodes=list(described.values()))
