"""A note as an encoder's tokens. It is encoded once, in overlapping windows, not once a pair."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tokenizers
import torch
from torch import Tensor
from torch.nn.functional import pad

from kgbuild.records import Mention

WINDOW = 126
_AT_ONCE, _STEP, _WORTH_A_CALL = 16, 16, 32


class Tokenizer:
    """With the tokens that open, close and pad a window. An encoder may lack any of them."""

    def __init__(
        self, splitter: tokenizers.Tokenizer, first: int | None, last: int | None, pad: int | None
    ) -> None:
        splitter.no_truncation()
        splitter.no_padding()
        splitter.encode_special_tokens = True  # "[SEP]" in a note is text, not a separator.
        self._splitter, self.padding = splitter, pad or 0
        self.first, self.last = (self.padding if own is None else own for own in (first, last))

    def __call__(self, text: str) -> Any:
        return self._splitter.encode(text, add_special_tokens=False)


class Windows(NamedTuple):
    tokens: Tensor  # [windows, length]
    attended: Tensor
    core: Tensor  # True once for each of the note's tokens, in the window where it is central.
    places: Tensor  # 1 + each token's place in the note, or 0 for a special one.

    def batches(self, trimmed: bool = False) -> Iterator["Windows"]:
        """If `trimmed`, a short last window goes alone, and lengths are rounded up to a few sizes,
        since the CPU's kernels are prepared anew for each shape."""
        count, length = self.tokens.shape
        last = int(self.attended[-1].sum())
        whole = count - 1 if trimmed and length - last >= _WORTH_A_CALL else count
        for start in range(0, whole, _AT_ONCE):
            some = (part[start : min(whole, start + _AT_ONCE)] for part in self)
            yield Windows(*(pad(part, (0, -length % _STEP * trimmed)) for part in some))
        if whole < count:
            yield Windows(*(part[-1:, : last + -last % _STEP] for part in self))


class Tokens:
    def __init__(self, text: str, tokenizer: Tokenizer, context: int = 16) -> None:
        encoded = tokenizer(text)
        self.starts, self.ends = ([span[n] for span in encoded.offsets] for n in (0, 1))
        self.ids: list[int] = encoded.ids
        self.windows = _windows(self.ids, tokenizer, context)

    def __len__(self) -> int:
        return len(self.starts)

    def spans(self, mentions: Sequence[Mention]) -> Tensor:
        ends = [
            (bisect_right(self.ends, m.start), bisect_left(self.starts, m.end)) for m in mentions
        ]
        return long(ends).view(-1, 2)


def long(values: Any) -> Tensor:
    return torch.as_tensor(values, dtype=torch.long)


def stacked(rows: Sequence[list[int]], padding: int) -> tuple[Tensor, Tensor]:
    """Their tokens, padded to one of a few lengths, and which of those are their own."""
    lengths = long(list(map(len, rows)))
    width = int(lengths.max() + -lengths.max() % _STEP)
    tokens = long([row + [padding] * (width - len(row)) for row in rows])
    return tokens, torch.arange(width) < lengths[:, None]


def _windows(ids: list[int], tokenizer: Tokenizer, context: int) -> Windows:
    first, last, padding = tokenizer.first, tokenizer.last, tokenizer.padding
    # A short note is one window, rather than a window and a stub that is mostly padding.
    step = WINDOW if len(ids) > WINDOW + 2 * context else WINDOW + 2 * context
    starts = range(0, max(1, len(ids)), step)
    shape = len(starts), min(len(ids), WINDOW + 2 * context) + 2
    tokens, places = torch.full(shape, padding), torch.zeros(shape, dtype=torch.long)
    attended, core = torch.zeros(shape, dtype=torch.bool), torch.zeros(shape, dtype=torch.bool)
    for row, start in enumerate(starts):
        left, right = max(0, start - context), min(len(ids), start + step + context)
        tokens[row, : right - left + 2] = long([first, *ids[left:right], last])
        attended[row, : right - left + 2] = True
        places[row, 1 : right - left + 1] = torch.arange(left + 1, right + 1)
        core[row, 1 + start - left : 1 + min(start + step, len(ids)) - left] = True
    return Windows(tokens, attended, core, places)


def running_sums(values: Tensor) -> Tensor:
    """With these, the mean of any span is one subtraction."""
    return pad(values.double().cumsum(0), (0, 0, 1, 0))


def mean(sums: Tensor, start: Tensor, end: Tensor) -> Tensor:
    end = torch.maximum(start, end)
    return ((sums[end] - sums[start]) / (end - start).clamp(min=1)[:, None]).float()
