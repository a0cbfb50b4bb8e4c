"""The export of subgraphs: a folder with one Parquet row a note."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from kgbuild import files, tables
from kgbuild.graph.subgraphs import NoteSubgraphs
from kgbuild.records import SOURCES, Concept, Mention
from kgbuild.temporal.labels import LABELS

TABLE = "subgraphs.parquet"
REMEDY = "Export it again."
_NOTES_PER_GROUP = 64


def write_export(path: Path, notes: Iterable[NoteSubgraphs]) -> dict[str, Any]:
    counts, relations, types = [], set[str](), set[str]()
    with files.new_folder(path, "export") as folder:
        with pq.ParquetWriter(
            folder / TABLE, tables.schema(NoteSubgraphs), compression="zstd"
        ) as out:
            for group in tables.batched(notes, _NOTES_PER_GROUP):
                out.write_batch(tables.to_batch(NoteSubgraphs, group))
                for note in group:
                    counts.append(len(note.pairs))
                    relations.update(edge.relation for edge in note.edges)
                    types.update(map(node_type, note.nodes))
        manifest = {
            "labels": LABELS,
            "sources": SOURCES,
            "relations": sorted(relations),
            "node_types": sorted(types),
            "pairs_per_note": counts,
        }
        files.write_manifest(folder, "export", manifest)
    return {"notes": len(counts), "pairs": sum(counts)}


def node_type(node: Mention | Concept) -> str:
    return (node.type or node.kind) if isinstance(node, Mention) else node.type


def export_manifest(path: Path) -> dict[str, Any]:
    return files.read_manifest(path, "export", "export")


def read_export(path: Path) -> Iterator[NoteSubgraphs]:
    export_manifest(path)
    with files.undamaged(path / TABLE, REMEDY):
        yield from tables.read(path / TABLE, NoteSubgraphs)
