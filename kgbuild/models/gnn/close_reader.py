"""A second encoder, which reads one pair at a time, with its two mentions in brackets.

One pass over a note needs many examples to learn what lies between two mentions. This needs
fewer, but costs a pass for each pair, so it reads only those that were asked about.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from kgbuild.models.gnn.encoder import load_new
from kgbuild.models.gnn.tokens import Tokenizer, Tokens, long, mean, running_sums, stacked
from kgbuild.models.gnn.tuned import TunedReader, states_of
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Scores, label_weights
from kgbuild.models.readers import Course, Gold
from kgbuild.records import Note
from kgbuild.tables import batched

_CONTEXT, _LONGEST = 24, 12  # In tokens: on each side of a mention, and of the mention itself.
_BATCH, _HEAD_RATE = 16, 1e-3


class _Marked(NamedTuple):
    tokens: list[int]
    spans: list[tuple[int, int]]  # The first mention, the second, and what lies between.


class _Network(nn.Module):
    def __init__(self, encoder: Any, labels: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(3 * encoder.config.hidden_size, labels))

    def forward(self, pairs: Sequence[_Marked], padding: int) -> Tensor:
        states = states_of(self.encoder, *stacked([pair.tokens for pair in pairs], padding))
        pooled = [
            mean(running_sums(own), *long(pair.spans).unbind(1)).flatten()
            for own, pair in zip(states, pairs, strict=True)
        ]
        return self.out(torch.stack(pooled))  # type: ignore[no-any-return]


class CloseReader(TunedReader):
    def __init__(self, settings: Mapping[str, Any], tokenizer: Tokenizer, encoder: Any) -> None:
        super().__init__(settings, tokenizer, _Network(encoder, settings["labels"]))

    def _marked(self, layout: Layout, pairs: Places) -> list[_Marked]:
        tokenizer, found = self._tokenizer, []
        tokens = Tokens(layout.text, tokenizer)
        ids, spans = tokens.ids, tokens.spans(layout.mentions).tolist()
        marks = {mark: tokenizer(mark).ids[:1] for mark in "[]{}."}
        for a, b in pairs:
            (start, end), (next_start, next_end) = spans[a], spans[b]
            left = [tokenizer.first, *ids[max(0, start - _CONTEXT) : start]]
            first = left + marks["["] + ids[start:end][:_LONGEST] + marks["]"]
            if next_start - end > 2 * _CONTEXT:
                gap = (
                    ids[end : end + _CONTEXT] + marks["."] + ids[next_start - _CONTEXT : next_start]
                )
            else:
                gap = ids[end:next_start]
            both = first + gap + marks["{"] + ids[next_start:next_end][:_LONGEST] + marks["}"]
            opening = len(first) + len(gap)
            own = [(len(left), len(first)), (opening, len(both)), (len(first) - 1, opening + 1)]
            found.append(
                _Marked([*both, *ids[next_end : next_end + _CONTEXT], tokenizer.last], own)
            )
        return found

    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course) -> Self:
        options, count = course.options, len(course.scheme.labels)
        settings, tokenizer, encoder = load_new(options.encoder)
        with torch.random.fork_rng():
            torch.manual_seed(options.seed)
            reader = cls({**settings, "labels": count}, tokenizer, encoder)
            examples: list[tuple[_Marked, int]] = []
            for note in notes:
                stated = Gold(note, course.scheme).stated
                marked = reader._marked(Layout(note.text, note.mentions), list(stated))
                examples += zip(marked, stated.values(), strict=True)
            weights = torch.from_numpy(label_weights([y for _, y in examples], count, 0.5)).float()
            # Of about one length in a batch, but not from one note.
            chance = random.Random(options.seed)
            examples.sort(key=lambda example: len(example[0].tokens) + 8 * chance.random())

            def loss(batch: list[tuple[_Marked, int]]) -> Tensor:
                pairs, labels = zip(*batch, strict=True)
                scores = reader._network(pairs, tokenizer.padding)
                return nn.functional.cross_entropy(scores, long(labels), weights)

            title, epochs = f"Close reader on {len(examples)} pairs", options.close_epochs or 0
            batches = list(batched(examples, _BATCH))
            reader._tune(batches, loss, epochs, _HEAD_RATE, ("encoder.",), title, course)
        return reader._finished("out.1.bias", weights)

    @torch.inference_mode()
    def read(self, layout: Layout, pairs: Places) -> Scores:
        """Each alone, or its last digits would depend on the others."""
        distinct = list(dict.fromkeys(pairs))
        marked = zip(distinct, self._marked(layout, distinct) if pairs else (), strict=True)
        scores = {pair: self._network([own], self._tokenizer.padding) for pair, own in marked}
        none = torch.zeros(0, self._settings["labels"])
        return torch.cat([none, *map(scores.__getitem__, pairs)]).numpy()
