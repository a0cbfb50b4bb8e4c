"""Models of format version 1, whose one network fused the text and the graph.

Its weights cannot be turned into a later model's, so it is run as it was trained.
"""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import nn

from kgbuild.graph.subgraphs import NoteSubgraphs
from kgbuild.models.gnn.encoder import load_base
from kgbuild.models.gnn.inputs import FIXED_TYPES, Names, Tables, batch_of, tables_of
from kgbuild.models.gnn.network import GraphNetwork
from kgbuild.models.gnn.tokens import Tokens, long, mean, running_sums
from kgbuild.models.layout import BUCKETS, DISTANCES, layout_of
from kgbuild.models.readers import Arrays, Judged
from kgbuild.models.words import WordsReader
from kgbuild.tables import batched

_TEXT, _GRAPH = 160, 48


class FirstClassifier(GraphNetwork):
    def __init__(self, manifest: Mapping[str, Any], arrays: Arrays) -> None:
        self._names = Names(manifest["types"], manifest["relations"])
        super().__init__(self._names, _GRAPH, 3)
        self._tokenizer, self.encoder = load_base(manifest)
        self._share = manifest["linear_share"]
        self.drafter = WordsReader({"pairs": arrays.pop("drafter")})
        width, skip = self.encoder.get_input_embeddings().embedding_dim, nn.Identity()
        self.marks = nn.Embedding(FIXED_TYPES + len(self._names.types), width)
        self.tokens = nn.Sequential(skip, nn.Linear(self.encoder.config.hidden_size, _TEXT))
        self.distances = nn.Embedding(DISTANCES * BUCKETS, 16)
        self.mention_nodes = nn.Linear(_TEXT, _GRAPH)
        self.concept_nodes = nn.Sequential(nn.LayerNorm(width), skip, nn.Linear(width, _GRAPH))
        fused = nn.Linear(4 * _TEXT + 16 * DISTANCES + 3 * _GRAPH, 256)
        self.fusion = nn.Sequential(skip, fused, nn.GELU(), skip, nn.Linear(256, 3))
        saved = {name: torch.from_numpy(array) for name, array in arrays.items()}
        self.load_state_dict({**self.encoder.state_dict(prefix="encoder."), **saved})
        self.eval()
        for part in (self.distances, self.roles, self.layers, self.fusion):
            part.double()

    def _encode(self, note: NoteSubgraphs, tables: Tables) -> tuple[torch.Tensor, ...]:
        tokens, words = Tokens(note.text, self._tokenizer, 32), self.encoder.get_input_embeddings()
        spans = tokens.spans(note.mentions)
        marks = torch.zeros(1 + len(tokens), words.embedding_dim)
        for (first, last), mark in zip(
            spans, self.marks(tables.kinds) + self.marks(tables.types), strict=False
        ):
            marks[1 + first : 1 + last] = mark
        parts = []
        for ids, attended, core, places in tokens.windows.batches():
            states = self.encoder(inputs_embeds=words(ids) + marks[places], attention_mask=attended)
            parts.append(self.tokens(states.last_hidden_state[core]))
        sums = running_sums(torch.cat(parts))
        mentions = mean(sums, *spans.unbind(1))
        names = [self._tokenizer(concept.name).ids for concept in note.concepts]
        starts = long(list(accumulate(map(len, names), initial=0))[:-1])
        named = nn.functional.embedding_bag(
            long([t for name in names for t in name]), words.weight, starts
        )
        return (
            sums,
            spans,
            mentions,
            torch.cat([self.mention_nodes(mentions), self.concept_nodes(named)]),
        )

    @torch.inference_mode()
    def classify(self, note: NoteSubgraphs) -> Judged:
        tables, layout = tables_of(note, self._names), layout_of(note.text, note.mentions)
        sums, spans, mentions, nodes = self._encode(note, tables)
        parts = [torch.zeros(0, 3, dtype=torch.double)]
        for pairs in batched(note.pairs, 1024):
            places = [pair.in_text_order for pair in pairs]
            a, b = long(places).unbind(1)
            distances = self.distances(
                long(layout.distances(places)) + BUCKETS * torch.arange(DISTANCES)
            )
            text = (
                mentions[a],
                mentions[b],
                mentions[a] * mentions[b],
                mean(sums, spans[a, 1], spans[b, 0]),
            )
            graph = self(nodes, tables, batch_of(pairs, tables))
            deep = self.fusion(torch.cat([*text, distances.flatten(1), graph], dim=1))
            linear = torch.from_numpy(self.drafter.read(layout, places)).double()
            parts.append(torch.lerp(deep, linear, self._share).softmax(1))
        odds = torch.cat(parts).numpy()
        # It learned from each mention and the next two, and took all of those to be related.
        near = np.array([abs(pair.source - pair.target) <= 2 for pair in note.pairs], float)
        return Judged(near, odds, odds)
