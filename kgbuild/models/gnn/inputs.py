"""A note's subgraphs as tensors."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph
from kgbuild.models.gnn.tokens import long
from kgbuild.records import SOURCES

# A node's kind. Types seen in training are numbered after these.
EVENT, TIME, CONCEPT = 1, 2, 3
FIXED_TYPES = 4


class Names(NamedTuple):
    """The types and relations seen in training. Any other falls back to its kind or its source."""

    types: list[str]
    relations: list[str]

    @classmethod
    def seen_in(cls, notes: Sequence[NoteSubgraphs]) -> "Names":
        types = {x.type.lower() for n in notes for x in n.nodes if x.type}
        return cls(sorted(types), sorted({edge.relation for n in notes for edge in n.edges}))


class Tables(NamedTuple):
    """A note's nodes, mentions first, and its edges."""

    kinds: Tensor
    types: Tensor
    ends: np.ndarray[Any, Any]  # [edges, 2]
    relations: Tensor
    sources: Tensor
    confidence: Tensor


class Batch(NamedTuple):
    """Some of a note's subgraphs, side by side as one graph. Each pair is in text order."""

    nodes: Tensor  # Rows of the note's nodes.
    members: Tensor  # The pair that each node belongs to.
    own: Tensor  # [pairs, 2], places in `nodes`.
    edges: Tensor  # Rows of the note's edges.
    ends: Tensor  # [edges, 2], places in `nodes`.


def tables_of(note: NoteSubgraphs, names: Names) -> Tables:
    types = {name: number for number, name in enumerate(names.types, FIXED_TYPES)}
    relations = {name: number for number, name in enumerate(names.relations, 1)}
    kinds = [TIME if m.kind == "time" else EVENT for m in note.mentions]
    return Tables(
        long(kinds + [CONCEPT] * len(note.concepts)),
        long([types.get((node.type or "").lower(), 0) for node in note.nodes]),
        np.array([edge[:2] for edge in note.edges], np.int64).reshape(-1, 2),
        long([relations.get(edge.relation, 0) for edge in note.edges]),
        long([SOURCES.index(edge.source) for edge in note.edges]),
        torch.tensor([edge.probability or 1.0 for edge in note.edges]),
    )


def batch_of(pairs: Sequence[Subgraph], note: Tables) -> Batch:
    edges = np.fromiter(chain.from_iterable(pair.edges for pair in pairs), np.int64)
    # A node of the joint graph is a pair's number and a node's row, packed into one number.
    offsets = np.arange(len(pairs))[:, None] * len(note.kinds)
    each_edge = np.repeat(offsets, [len(pair.edges) for pair in pairs], axis=0)
    own = np.array([pair.in_text_order for pair in pairs]) + offsets
    distinct, places = np.unique(
        np.concatenate([own, note.ends[edges] + each_edge]), return_inverse=True
    )
    members, nodes = np.divmod(distinct, len(note.kinds))
    both, ends = long(places).view(-1, 2).split([len(pairs), len(edges)])
    return Batch(long(nodes), long(members), both, long(edges), ends)
