"""An export, opened as a PyTorch Geometric dataset."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

import networkx as nx
import pyarrow.parquet as pq
import torch
from torch_geometric.data import Data, Dataset

from kgbuild import files, tables
from kgbuild.graph.export import REMEDY, TABLE, export_manifest, node_type
from kgbuild.graph.networks import pair_network
from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph
from kgbuild.records import Mention

_CACHED_NOTES = 512


class SubgraphDataset(Dataset):  # type: ignore[misc]
    """One graph for each pair. Its nodes 0 and 1 are the pair's source and target.

    `labels`, `sources`, `relations` and `node_types` name the numbers in each graph.
    """

    def __init__(self, path: files.StrPath) -> None:
        super().__init__()
        manifest = export_manifest(Path(path))
        self.labels: list[str] = manifest["labels"]
        self.sources: list[str] = manifest["sources"]
        self.relations: list[str] = manifest["relations"]
        self.node_types: list[str] = manifest["node_types"]
        self._starts = list(accumulate(manifest["pairs_per_note"], initial=0))
        with files.undamaged(Path(path, TABLE), REMEDY), pq.ParquetFile(Path(path, TABLE)) as file:
            self._table = file.read()
        self._notes: dict[int, NoteSubgraphs] = {}

    def _find(self, index: int) -> tuple[NoteSubgraphs, Subgraph]:
        row = bisect_right(self._starts, index) - 1
        if row not in self._notes:
            if len(self._notes) >= _CACHED_NOTES:
                self._notes.clear()
            (self._notes[row],) = tables.from_table(NoteSubgraphs, self._table.slice(row, 1))
        return self._notes[row], self._notes[row].pairs[index - self._starts[row]]

    def len(self) -> int:
        return int(self._starts[-1])

    def get(self, idx: int) -> Data:
        note, pair = self._find(idx)
        rows = note.nodes_of(pair)
        local = {row: place for place, row in enumerate(rows)}
        nodes = list(map(note.nodes.__getitem__, rows))
        edges = [note.edges[row] for row in pair.edges]
        types = _numbers([self.node_types.index(node_type(node)) for node in nodes])
        one_hot = torch.nn.functional.one_hot(types, len(self.node_types))
        return Data(
            x=torch.cat([torch.eye(len(rows), 2), one_hot], dim=1),
            node_type=types,
            edge_index=_numbers([[local[e.head] for e in edges], [local[e.tail] for e in edges]]),
            edge_type=_numbers([self.relations.index(edge.relation) for edge in edges]),
            edge_source=_numbers([self.sources.index(edge.source) for edge in edges]),
            edge_weight=torch.tensor([edge.probability or 1.0 for edge in edges]),
            y=_numbers([self.labels.index(pair.label) if pair.label else -1]),
            names=[n.words(note.text) if isinstance(n, Mention) else n.name for n in nodes],
            spans=_numbers([[note.mentions[row][1:3] for row in rows[:2]]]),
            text=note.text,
            note_id=note.note_id,
            source=note.mentions[pair.source].id,
            target=note.mentions[pair.target].id,
        )

    def networkx(self, index: int) -> nx.MultiDiGraph:
        return pair_network(*self._find(self.indices()[index]))


def _numbers(values: object) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.long)
