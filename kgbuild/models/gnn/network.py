"""The relation-aware GNN, on torch alone: importing PyTorch Geometric would cost seconds."""

import torch
from torch import Tensor, nn

from kgbuild.models.gnn.inputs import FIXED_TYPES, Batch, Names, Tables
from kgbuild.records import SOURCES


def _average(values: Tensor, groups: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(groups, minlength=count).clamp(min=1)
    return values.new_zeros(count, values.shape[1]).index_add_(0, groups, values) / sizes[:, None]


class RelationalLayer(nn.Module):
    """Each edge's relation and direction scale and shift its message, as in GNN-FiLM."""

    def __init__(self, relations: int, width: int) -> None:
        super().__init__()
        self.relation = nn.Embedding(2 * relations, 2 * width)
        self.source = nn.Embedding(2 * len(SOURCES), 2 * width)
        nn.init.normal_(self.relation.weight, std=0.5)
        nn.init.zeros_(self.source.weight)
        self.relation.weight.data[:2] = 0  # An unseen relation is just an edge from its source.
        self.send = nn.Linear(width, width)
        self.update = nn.Sequential(nn.Linear(2 * width, width), nn.GELU())
        self.norm = nn.LayerNorm(width)

    def forward(self, nodes: Tensor, ends: Tensor, kinds: Tensor, weights: Tensor) -> Tensor:
        """An edge's kind numbers its relation, source and direction together."""
        relations, sources = (
            x.weight.view(-1, 2, x.embedding_dim) for x in (self.relation, self.source)
        )
        table = (relations[:, None] + sources).flatten(0, 2)
        scale, shift = (part.index_select(0, kinds) for part in table.chunk(2, dim=1))
        sent = self.send(nodes).index_select(0, ends[:, 0])
        messages = torch.addcmul(sent + shift, sent, scale).relu_() * weights[:, None]
        received = _average(messages, ends[:, 1], len(nodes))
        return self.norm(nodes + self.update(torch.cat([nodes, received], dim=1)))  # type: ignore[no-any-return]


class GraphNetwork(nn.Module):
    def __init__(self, names: Names, width: int, layers: int) -> None:
        super().__init__()
        self.node_types = nn.Embedding(FIXED_TYPES + len(names.types), width, padding_idx=0)
        self.roles = nn.Embedding(3, width)
        self.layers = nn.ModuleList(
            RelationalLayer(1 + len(names.relations), width) for _ in range(layers)
        )

    def forward(self, features: Tensor, note: Tables, pairs: Batch) -> Tensor:
        """For each pair: its first node, its second, and the mean of its subgraph."""
        features = features + self.node_types(note.kinds) + self.node_types(note.types)
        roles = torch.zeros_like(pairs.nodes)
        roles[pairs.own[:, 0]], roles[pairs.own[:, 1]] = 1, 2
        nodes = features.index_select(0, pairs.nodes) + self.roles.weight.index_select(0, roles)
        ends = torch.cat([pairs.ends, pairs.ends.flip(1)])
        forward = 2 * (note.relations * len(SOURCES) + note.sources)[pairs.edges]
        kinds, weights = torch.cat([forward, forward + 1]), note.confidence[pairs.edges].repeat(2)
        for layer in self.layers:
            nodes = layer(nodes, ends, kinds, weights.to(nodes.dtype))
        whole = _average(nodes, pairs.members, len(pairs.own))
        return torch.cat([nodes[pairs.own[:, 0]], nodes[pairs.own[:, 1]], whole], dim=1)
