"""Mentions to tags and back. Tag 0 is outside; then come each type's first and later tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor

from kgbuild.mentions.sentences import sentences_of
from kgbuild.models.gnn.tokens import Tokens
from kgbuild.records import Mention

Type = tuple[str, str | None]  # A mention's kind and type.
_INSIDE, _SPLIT = 0.55, 20


def tags(length: int, spans: Tensor, types: Sequence[int]) -> Tensor:
    tagged = torch.zeros(length, dtype=torch.long)
    for (first, last), number in zip(spans.tolist(), types, strict=True):
        tagged[first:last] = 2 * number + 2
        tagged[first : min(first + 1, last)] = 2 * number + 1
    return tagged


def mentions(text: str, tokens: Tokens, odds: Tensor, types: Sequence[Type]) -> list[Mention]:
    """Whole words only, and never across two sentences."""
    opening, going_on = odds[:, 1::2], odds[:, 2::2]
    inside, leading = odds[:, 0] < 1 - _INSIDE, (opening + going_on).argmax(1)
    # The corpus splits a phrase in many ways, so one of a single type is split only when sure.
    doubt = torch.where(leading == leading.roll(1), _SPLIT, 1)
    taken, opens = inside.tolist(), (opening.sum(1) > doubt * going_on.sum(1)).tolist()
    sentences = sentences_of(text)
    runs: list[list[int]] = []
    for place, start in enumerate(tokens.starts):
        follows = bool(runs) and runs[-1][-1] == place - 1
        if place and start == tokens.ends[place - 1] and text[start - 1 : start + 1].isalnum():
            if follows:
                runs[-1].append(place)
        elif taken[place]:
            here = sentences.number(start)
            if follows and not opens[place] and here == sentences.number(tokens.starts[place - 1]):
                runs[-1].append(place)
            else:
                runs.append([place])
    found, either = [], (opening + going_on).numpy()
    for run in runs:
        if worded := [p for p in run if text[tokens.starts[p] : tokens.ends[p]].strip().isalnum()]:
            start, end = tokens.starts[worded[0]], tokens.ends[worded[-1]]
            start = end - len(text[start:end].lstrip())
            found.append(Mention("", start, end, *types[either[run].sum(0).argmax()]))
    return found
