"""The fine-tuned encoder as a reader."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from kgbuild.models.gnn import tagging
from kgbuild.models.gnn.encoder import load_new
from kgbuild.models.gnn.fitting import pair_losses
from kgbuild.models.gnn.text import Mentions, TextNetwork
from kgbuild.models.gnn.tokens import Tokenizer, Tokens, Windows, long
from kgbuild.models.gnn.tuned import TunedReader
from kgbuild.models.layout import Layout, Places
from kgbuild.models.linear import Scores, label_weights
from kgbuild.models.readers import UNKNOWN, Arrays, Course, Gold
from kgbuild.records import Mention, Note
from kgbuild.tables import batched

_HEAD_RATE = 2e-3
_RENUMBERED = ("tags", "types")  # Each corpus has its own types.
_UNTYPED = 0.15  # How often a step goes without the mentions' types, as users' notes may.
_FARTHEST = 48
# A small corpus gets more epochs, up to this many steps for each one asked.
_STEPS_PER_EPOCH, _MOST_REPEATS = 64, 2
_PAIRS_AT_ONCE = 4096


class _Lesson(NamedTuple):
    """A note is a batch, since all its pairs share one pass of the encoder."""

    windows: Windows
    mentions: Mentions
    untyped: Tensor
    tags: Tensor
    pairs: Tensor
    distances: Tensor
    implied: Tensor
    stated: Tensor


class EncoderReader(TunedReader):
    def __init__(self, settings: Mapping[str, Any], tokenizer: Tokenizer, encoder: Any) -> None:
        network = TextNetwork(encoder, len(settings["types"]), settings["labels"])
        super().__init__(settings, tokenizer, network)
        self._types: list[tagging.Type] = [(kind, name) for kind, name in settings["types"]]
        self._numbers = {
            (k, (name or "").lower()): n for n, (k, name) in enumerate(self._types, 2) if name
        }
        # A raw note's pairs are read just after its mentions are found.
        self._passed = lru_cache(maxsize=1)(self._pass)

    def _pass(self, text: str) -> tuple[Tokens, Tensor]:
        tokens = Tokens(text, self._tokenizer)
        return tokens, self._network.states(tokens.windows)

    def _mentions(self, layout: Layout, tokens: Tokens) -> Mentions:
        types = [
            self._numbers.get((m.kind, (m.type or "").lower()), m.kind == "time")
            for m in layout.mentions
        ]
        openings = np.diff(layout.sentences, prepend=-1).clip(0, 2)
        return Mentions(tokens.spans(layout.mentions), long(types), long(openings))

    def _lesson(self, note: Note, course: Course) -> _Lesson:
        layout, tokens = Layout(note.text, note.mentions), Tokens(note.text, self._tokenizer)
        mentions = self._mentions(layout, tokens)
        gold = Gold(note, course.scheme)
        count = len(note.mentions)
        near = ((a, b) for a in range(count) for b in range(a + 1, min(count, a + _FARTHEST)))
        pairs = sorted({*near, *gold.stated}) if gold.stated else []
        types = [self._types.index((m.kind, m.type)) for m in note.mentions]
        return _Lesson(
            tokens.windows,
            mentions,
            long([mention.kind == "time" for mention in note.mentions]),
            tagging.tags(len(tokens), mentions.spans, types),
            long(pairs).view(-1, 2),
            long(layout.distances(pairs)),
            long([gold.implied(*pair) for pair in pairs]),
            long([gold.stated.get(pair, UNKNOWN) for pair in pairs]),
        )

    def _loss(self, lesson: _Lesson, weights: Tensor) -> Tensor:
        network, mentions = self._network, lesson.mentions
        if torch.rand(()) < _UNTYPED:
            mentions = mentions._replace(types=lesson.untyped)
        states = network.states(lesson.windows)
        # Far pairs are many and alike, so each step sees a sample of them.
        share = (4 / (lesson.pairs[:, 1] - lesson.pairs[:, 0])) ** 1.3
        seen = (lesson.stated != UNKNOWN) | (torch.rand(len(share)) < share)
        output = network(
            network.encode(states, mentions), lesson.pairs[seen], lesson.distances[seen]
        )
        related, labels, linked = pair_losses(
            output, lesson.implied[seen], lesson.stated[seen], weights
        )
        tags = torch.nn.functional.cross_entropy(network.tags(states), lesson.tags)
        return linked / 56 + labels / 500 + related / 1300 + tags

    @classmethod
    def fit(cls, notes: Sequence[Note], course: Course) -> Self:
        options, count = course.options, len(course.scheme.labels)
        settings, tokenizer, encoder = load_new(options.encoder)
        types = sorted({(m.kind, m.type) for note in notes for m in note.mentions}, key=str)
        with torch.random.fork_rng():
            torch.manual_seed(options.seed)
            reader = cls({**settings, "types": types, "labels": count}, tokenizer, encoder)
            lessons = [reader._lesson(note, course) for note in notes if note.mentions]
            lessons = [lesson for lesson in lessons if len(lesson.tags)]
            stated = [label for x in lessons for label in x.stated.tolist() if label != UNKNOWN]
            weights = torch.from_numpy(label_weights(stated, count, 0.5)).float()
            epochs = options.epochs * min(_MOST_REPEATS, max(1, _STEPS_PER_EPOCH / len(lessons)))
            kept = (f"{n}." for n, _ in reader._network.named_children() if n not in _RENUMBERED)
            loss, title = partial(reader._loss, weights=weights), f"Encoder on {len(lessons)} notes"
            reader._tune(lessons, loss, round(epochs), _HEAD_RATE, tuple(kept), title, course)
        return reader._finished("out.2.bias", weights)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        reader = super().restore(settings, arrays)
        reader._network.for_reading()
        return reader

    @torch.inference_mode()
    def read(self, layout: Layout, pairs: Places) -> Scores:
        parts = [torch.zeros(0, 2 * self._settings["labels"] + 1)]
        if pairs:
            (tokens, states), network = self._passed(layout.text), self._network
            encoded = network.encode(states, self._mentions(layout, tokens))
            for some in batched(pairs, _PAIRS_AT_ONCE):
                parts.append(network(encoded, long(some), long(layout.distances(some))).float())
        return torch.cat(parts).numpy()

    @torch.inference_mode()
    def find(self, text: str) -> list[Mention]:
        """The events and times in a note, as yet without ids."""
        tokens, states = self._passed(text)
        return tagging.mentions(text, tokens, self._network.tags(states).softmax(1), self._types)
