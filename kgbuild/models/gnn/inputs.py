"""A note and its subgraphs as tensors."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph
from kgbuild.models.features import Layout
from kgbuild.records import SOURCES

WINDOW, CONTEXT = 126, 32
# A token's mark, and a node's type. Types seen in training follow these.
OUTSIDE, EVENT, TIME, CONCEPT = range(4)
FIXED_TYPES = 4


class Names(NamedTuple):
    """The types and relations seen in training. Any other falls back to its kind or its source."""

    types: list[str]
    relations: list[str]

    @classmethod
    def seen_in(cls, notes: Sequence[NoteSubgraphs]) -> "Names":
        types = {x.type.lower() for n in notes for x in n.nodes if x.type}
        return cls(sorted(types), sorted({edge.relation for n in notes for edge in n.edges}))


class NoteInputs(NamedTuple):
    tokens: Tensor  # [windows, length]
    attended: Tensor
    core: Tensor  # True once for each of the note's tokens, in the window where it is central.
    owners: Tensor  # For each token, 1 + its mention's row, or 0.
    spans: Tensor  # [mentions, 2], in tokens.
    kinds: Tensor  # [mentions + concepts]
    types: Tensor
    name_tokens: Tensor
    name_starts: Tensor
    ends: np.ndarray[Any, Any]  # [edges, 2]
    relations: Tensor
    sources: Tensor
    confidence: Tensor


class PairInputs(NamedTuple):
    """Some of a note's subgraphs, side by side as one graph. Each pair is in text order."""

    mentions: Tensor  # [pairs, 2]
    distances: Tensor
    nodes: Tensor  # Rows of the note's nodes.
    members: Tensor  # The pair that each node belongs to.
    own: Tensor  # [pairs, 2], places in `nodes`.
    edges: Tensor  # Rows of the note's edges.
    ends: Tensor  # [edges, 2], places in `nodes`.


def _long(values: Any) -> Tensor:
    return torch.as_tensor(values, dtype=torch.long)


def _windows(ids: list[int], owners: list[int], tokenizer: Any) -> list[Tensor]:
    """The note is encoded once, in overlapping windows, and not once for each pair."""
    starts = range(0, max(1, len(ids)), WINDOW)
    shape = len(starts), min(len(ids), WINDOW + 2 * CONTEXT) + 2
    tokens = torch.full(shape, tokenizer.pad_token_id)
    attended, core, marks = (
        torch.zeros(shape, dtype=t) for t in (torch.bool, torch.bool, torch.long)
    )
    for row, start in enumerate(starts):
        left, right = max(0, start - CONTEXT), min(len(ids), start + WINDOW + CONTEXT)
        window = [tokenizer.cls_token_id, *ids[left:right], tokenizer.sep_token_id]
        tokens[row, : len(window)] = _long(window)
        attended[row, : len(window)] = True
        marks[row, 1 : len(window) - 1] = _long(owners[left:right])
        core[row, 1 + start - left : 1 + min(start + WINDOW, len(ids)) - left] = True
    return [tokens, attended, core, marks]


def note_inputs(note: NoteSubgraphs, tokenizer: Any, names: Names) -> NoteInputs:
    # "[SEP]" in a note is text, not a separator.
    plain = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    encoded = tokenizer(note.text, return_offsets_mapping=True, **plain)
    starts, ends = ([span[side] for span in encoded["offset_mapping"]] for side in (0, 1))
    spans = [(bisect_right(ends, m.start), bisect_left(starts, m.end)) for m in note.mentions]
    owners = [0] * len(starts)
    for row, (first, last) in enumerate(spans, 1):
        owners[first:last] = [row] * (last - first)
    words = (
        tokenizer([c.name for c in note.concepts], **plain)["input_ids"] if note.concepts else []
    )
    types = {name: number for number, name in enumerate(names.types, FIXED_TYPES)}
    relations = {name: number for number, name in enumerate(names.relations, 1)}
    kinds = [TIME if m.kind == "time" else EVENT for m in note.mentions] + [CONCEPT] * len(words)
    typed = [types.get((x.type or "").lower(), 0) for x in note.nodes]
    tokens, attended, core, marks = _windows(encoded["input_ids"], owners, tokenizer)
    return NoteInputs(
        tokens,
        attended,
        core,
        marks,
        _long(spans),
        _long(kinds),
        _long(typed),
        _long([token for name in words for token in name]),
        _long(list(accumulate(map(len, words), initial=0))[:-1]),
        np.array([edge[:2] for edge in note.edges], np.int64).reshape(-1, 2),
        _long([relations.get(edge.relation, 0) for edge in note.edges]),
        _long([SOURCES.index(edge.source) for edge in note.edges]),
        torch.tensor([edge.probability or 1.0 for edge in note.edges]),
    )


def in_text_order(pairs: Sequence[Subgraph]) -> list[tuple[int, int]]:
    return [(min(pair[:2]), max(pair[:2])) for pair in pairs]


def pair_inputs(pairs: Sequence[Subgraph], note: NoteInputs, layout: Layout) -> PairInputs:
    ordered = in_text_order(pairs)
    edges = np.array([edge for pair in pairs for edge in pair.edges], np.int64)
    # A node of the joint graph is a pair's number and a node's row, packed into one number.
    offsets = np.arange(len(pairs))[:, None] * len(note.kinds)
    each_edge = np.repeat(offsets, [len(pair.edges) for pair in pairs], axis=0)
    packed = np.concatenate([np.array(ordered) + offsets, note.ends[edges] + each_edge])
    distinct, places = np.unique(packed, return_inverse=True)
    own, ends = _long(places).view(-1, 2).split([len(pairs), len(edges)])
    members, nodes = np.divmod(distinct, len(note.kinds))
    distances = _long([layout.distances(a, b) for a, b in ordered])
    return PairInputs(
        _long(ordered), distances, _long(nodes), _long(members), own, _long(edges), ends
    )
