"""The network: text encoder, relation-aware GNN, fusion."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from kgbuild.models.features import BUCKETS
from kgbuild.models.gnn.inputs import FIXED_TYPES, Names, NoteInputs, PairInputs
from kgbuild.records import SOURCES
from kgbuild.temporal.labels import LABELS

TEXT, GRAPH, LAYERS, DISTANCES = 160, 48, 3, 4
_WINDOWS_AT_ONCE = 16
_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # Emulated, it would be slower than float32.


class Encoded(NamedTuple):
    """What all of a note's pairs share."""

    sums: Tensor  # Running sums of the tokens' vectors, so that any span's mean is one subtraction.
    mentions: Tensor
    nodes: Tensor


def _mean(sums: Tensor, start: Tensor, end: Tensor) -> Tensor:
    end = torch.maximum(start, end)
    return (sums[end] - sums[start]) / (end - start).clamp(min=1)[:, None]


def _average(values: Tensor, groups: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(groups, minlength=count).clamp(min=1)
    return values.new_zeros(count, values.shape[1]).index_add_(0, groups, values) / sizes[:, None]


class RelationalLayer(nn.Module):
    """Each edge's relation and direction scale and shift its message, as in GNN-FiLM.

    Written on torch alone, as importing PyTorch Geometric would add seconds to every `predict`.
    """

    def __init__(self, relations: int) -> None:
        super().__init__()
        self.relation = nn.Embedding(2 * relations, 2 * GRAPH)
        self.source = nn.Embedding(2 * len(SOURCES), 2 * GRAPH)
        nn.init.normal_(self.relation.weight, std=0.5)
        nn.init.zeros_(self.source.weight)
        self.relation.weight.data[:2] = 0  # An unseen relation is just an edge from its source.
        self.send = nn.Linear(GRAPH, GRAPH)
        self.update = nn.Sequential(nn.Linear(2 * GRAPH, GRAPH), nn.GELU())
        self.norm = nn.LayerNorm(GRAPH)

    def forward(
        self, nodes: Tensor, ends: Tensor, relations: Tensor, sources: Tensor, weights: Tensor
    ) -> Tensor:
        scale, shift = (self.relation(relations) + self.source(sources)).chunk(2, dim=1)
        sent = self.send(nodes).index_select(0, ends[:, 0])
        messages = torch.relu(sent * (1 + scale) + shift) * weights[:, None]
        received = _average(messages, ends[:, 1], len(nodes))
        return self.norm(nodes + self.update(torch.cat([nodes, received], dim=1)))  # type: ignore[no-any-return]


class Network(nn.Module):
    def __init__(self, encoder: Any, names: Names) -> None:
        super().__init__()
        self.encoder = encoder
        width = encoder.get_input_embeddings().embedding_dim
        types = FIXED_TYPES + len(names.types)
        self.marks = nn.Embedding(types, width, padding_idx=0)
        self.marks.weight.data *= 0.02
        self.tokens = nn.Sequential(nn.Dropout(0.1), nn.Linear(encoder.config.hidden_size, TEXT))
        self.distances = nn.Embedding(DISTANCES * BUCKETS, 16)
        self.mention_nodes = nn.Linear(TEXT, GRAPH)
        self.concept_nodes = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, GRAPH)
        )
        self.node_types = nn.Embedding(types, GRAPH, padding_idx=0)
        self.roles = nn.Embedding(3, GRAPH)
        self.layers = nn.ModuleList(
            RelationalLayer(1 + len(names.relations)) for _ in range(LAYERS)
        )
        self.fusion = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(4 * TEXT + 16 * DISTANCES + 3 * GRAPH, 256),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(256, len(LABELS)),
        )

    def make_exact(self) -> None:
        """In single precision, a pair's last digits would depend on the pairs batched with it."""
        for part in (self.distances, self.roles, self.layers, self.fusion):
            part.double()

    def encode(self, note: NoteInputs) -> Encoded:
        words = self.encoder.get_input_embeddings()
        count = len(note.spans)
        marks = self.marks(note.kinds[:count]) + self.marks(note.types[:count])
        marks = torch.cat([torch.zeros_like(marks[:1]), marks])
        parts = []
        for tokens, attended, core, owners in zip(
            *(tensor.split(_WINDOWS_AT_ONCE) for tensor in note[:4]), strict=True
        ):
            with torch.autocast("cpu", enabled=_BFLOAT16):
                embedded = words(tokens) + nn.functional.embedding(owners, marks)
                states = self.encoder(inputs_embeds=embedded, attention_mask=attended)
            parts.append(self.tokens(states.last_hidden_state[core].float()))
        sums = nn.functional.pad(torch.cat(parts).double().cumsum(0), (0, 0, 1, 0))
        mentions = _mean(sums, note.spans[:, 0], note.spans[:, 1]).float()
        # From names alone, so that the model depends on no pack.
        names = nn.functional.embedding_bag(note.name_tokens, words.weight, note.name_starts)
        nodes = torch.cat([self.mention_nodes(mentions), self.concept_nodes(names)])
        return Encoded(
            sums, mentions, nodes + self.node_types(note.kinds) + self.node_types(note.types)
        )

    def _graph(self, note: NoteInputs, encoded: Encoded, pairs: PairInputs) -> list[Tensor]:
        roles = torch.zeros_like(pairs.nodes)
        roles[pairs.own[:, 0]], roles[pairs.own[:, 1]] = 1, 2
        nodes = encoded.nodes.index_select(0, pairs.nodes) + self.roles(roles)
        ends = torch.cat([pairs.ends, pairs.ends.flip(1)])
        relations, sources = (
            torch.cat([2 * values[pairs.edges], 2 * values[pairs.edges] + 1])
            for values in (note.relations, note.sources)
        )
        weights = note.confidence[pairs.edges].repeat(2)
        for layer in self.layers:
            nodes = layer(nodes, ends, relations, sources, weights)
        whole = _average(nodes, pairs.members, len(pairs.own))
        return [nodes[pairs.own[:, 0]], nodes[pairs.own[:, 1]], whole]

    def forward(self, note: NoteInputs, encoded: Encoded, pairs: PairInputs) -> Tensor:
        """Logits for each pair, in text order."""
        a, b = pairs.mentions.unbind(1)
        first, second = encoded.mentions[a], encoded.mentions[b]
        between = _mean(encoded.sums, note.spans[a, 1], note.spans[b, 0]).float()
        distances = self.distances(pairs.distances + BUCKETS * torch.arange(DISTANCES)).flatten(1)
        text = [first, second, first * second, between, distances]
        return self.fusion(torch.cat(text + self._graph(note, encoded, pairs), dim=1))  # type: ignore[no-any-return]
