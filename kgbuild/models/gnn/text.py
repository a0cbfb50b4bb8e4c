"""The text network: one encoder, a head that finds mentions and a head that scores pairs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from kgbuild.models.gnn.tokens import Windows, mean, running_sums
from kgbuild.models.gnn.tuned import states_of
from kgbuild.models.layout import BUCKETS, DISTANCES

_WIDTH, _CLOCKS, _DROPOUT = 128, 8, 0.1


class Mentions(NamedTuple):
    spans: Tensor  # [mentions, 2], in tokens.
    types: Tensor  # 0 for an event of unknown type, 1 for such a time.
    openings: Tensor  # Sentences since the last mention: 0, 1, or 2 and more.


class Encoded(NamedTuple):
    """What all of a note's pairs share."""

    sums: Tensor
    spans: Tensor
    mentions: Tensor
    first: Tensor
    second: Tensor
    clocks: Tensor


class Distances(nn.Embedding):
    def __init__(self, width: int) -> None:
        super().__init__(DISTANCES * BUCKETS, width)
        self.weight.data *= 0.2

    def forward(self, buckets: Tensor) -> Tensor:
        return super().forward(buckets + BUCKETS * torch.arange(DISTANCES)).sum(1)


class TextNetwork(nn.Module):
    def __init__(self, encoder: Any, types: int, labels: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.tags = nn.Linear(encoder.config.hidden_size, 1 + 2 * types)
        self.tokens = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(self.tags.in_features, _WIDTH))
        self.types, self.openings = nn.Embedding(2 + types, 32), nn.Embedding(3, 8)
        self.steps = nn.Sequential(
            nn.Linear(2 * _WIDTH + 40, _WIDTH), nn.GELU(), nn.Dropout(_DROPOUT)
        )
        # Over the mentions, which reaches past the encoder's window at little cost.
        self.story = nn.LSTM(_WIDTH, _WIDTH // 2, bidirectional=True)
        self.ticks = nn.Linear(_WIDTH, _CLOCKS)
        self.first, self.second = nn.Linear(2 * _WIDTH, _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.distances, self.joint = Distances(_WIDTH), nn.Linear(2 * _WIDTH + _CLOCKS, _WIDTH)
        self.out = nn.Sequential(nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, 2 * labels + 1))

    def for_reading(self) -> None:
        # In single precision, a pair's last digits would depend on the pairs batched with it.
        for part in (self.distances, self.joint, self.out):
            part.double()

    def states(self, windows: Windows) -> Tensor:
        batches = windows.batches(trimmed=not self.training)
        return torch.cat([states_of(self.encoder, *some[:2])[some.core] for some in batches])

    def encode(self, states: Tensor, note: Mentions) -> Encoded:
        sums, (starts, ends) = running_sums(self.tokens(states)), note.spans.unbind(1)
        own = mean(sums, starts, ends)
        lead = mean(sums, nn.functional.pad(ends[:-1], (1, 0)), starts)
        steps = torch.cat([own, lead, self.types(note.types), self.openings(note.openings)], dim=1)
        story = self.story(self.steps(steps))[0]
        # Each clock adds up some kind of step in time, so that far pairs see what lies between.
        clocks = torch.sigmoid(self.ticks(story) - 2).cumsum(0)
        both = torch.cat([own, story], dim=1)
        return Encoded(sums, note.spans, own, self.first(both), self.second(both), clocks)

    def forward(self, note: Encoded, pairs: Tensor, distances: Tensor) -> Tensor:
        a, b = pairs.unbind(1)
        between = mean(note.sums, note.spans[a, 1], note.spans[b, 0])
        elapsed = (note.clocks[b] - note.clocks[a]).to(self.joint.weight.dtype).log1p()
        joint = self.joint(
            torch.cat([note.mentions[a] * note.mentions[b], between, elapsed], dim=1)
        )
        return self.out(joint + note.first[a] + note.second[b] + self.distances(distances))  # type: ignore[no-any-return]
