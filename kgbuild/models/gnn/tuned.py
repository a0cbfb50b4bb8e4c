"""What the readers that tune an encoder share: training it, and storing what that changed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn

from kgbuild.models.gnn.encoder import load_tuned
from kgbuild.models.gnn.fitting import fit, grouped
from kgbuild.models.gnn.kernels import BFLOAT16, DEVICE
from kgbuild.models.gnn.tokens import Tokenizer
from kgbuild.models.layout import Layout
from kgbuild.models.readers import Arrays, Course
from kgbuild.records import Attribute

T = TypeVar("T")
_ENCODER = "encoder."
_ENCODER_RATE = 384 * 1e-4  # Divided by the encoder's width, as a wider one needs smaller steps.


def states_of(encoder: nn.Module, tokens: Tensor, attended: Tensor) -> Tensor:
    """Only the encoder goes to a GPU: the heads are too small to gain by it."""
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=BFLOAT16 and encoder.training):
        output = encoder(input_ids=tokens.to(DEVICE), attention_mask=attended.to(DEVICE))
    return output.last_hidden_state.cpu().float()  # type: ignore[no-any-return]


class TunedReader:
    """Each subclass takes an encoder in place of the `network` that it makes around it."""

    def __init__(self, settings: Mapping[str, Any], tokenizer: Tokenizer, network: Any) -> None:
        self._settings, self._tokenizer, self._network = dict(settings), tokenizer, network
        self._arrays: Arrays = {}
        network.encoder.to(DEVICE)

    def _tuned(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self._network.named_parameters() if p.requires_grad}

    def _tune(
        self,
        batches: Sequence[T],
        loss: Callable[[T], Tensor],
        epochs: int,
        head_rate: float,
        inherited: tuple[str, ...],
        title: str,
        course: Course,
    ) -> None:
        """`inherited` has the prefixes of the parameters that are taken from the course's start."""
        network, tuned = self._network.train(), self._tuned()
        for name, array in (course.start or {}).items():
            if name.startswith(inherited) and array.shape == tuned[name].shape:
                tuned[name].data.copy_(torch.from_numpy(array))
        rate = _ENCODER_RATE / network.encoder.config.hidden_size
        groups = grouped(network, (_ENCODER,), rate, head_rate)
        fit(groups, batches, loss, epochs, course.options.seed, title, course.scratch)

    def _finished(self, bias: str, label_weights: Tensor) -> Self:
        """With the scores of labels that are as common as they really are."""
        tuned = self._tuned()
        tuned[bias].data[: len(label_weights)] -= label_weights.log()
        arrays = {name: p.data.half().cpu().numpy() for name, p in tuned.items()}
        return self.restore(self._settings, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        heads = {name: torch.from_numpy(array) for name, array in arrays.items()}
        tuned = {n.removeprefix(_ENCODER): heads.pop(n) for n in arrays if n.startswith(_ENCODER)}
        reader = cls(settings, *load_tuned(settings, tuned))
        network, reader._arrays = reader._network.eval().requires_grad_(False), arrays
        network.load_state_dict({**network.encoder.state_dict(prefix=_ENCODER), **heads})
        return reader

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return self._settings, self._arrays

    def to_document(self, layout: Layout) -> list[Attribute]:
        return []

    def reasons(self, layout: Layout, a: int, b: int, label: int) -> dict[str, float]:
        return {}
