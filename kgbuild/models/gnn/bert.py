"""BERT's forward pass, for reading with the default encoder.

Importing transformers' takes longer than the rest of a small run. A test holds the two equal.
"""

from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgbuild.models.gnn import kernels

WORDS = "embeddings.word_embeddings.weight"
_Step = Callable[[Tensor], Tensor]


class Bert(nn.Module):
    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], precision: torch.dtype
    ) -> None:
        super().__init__()
        self.config, self._precision = SimpleNamespace(**config), precision
        self._words = weights[WORDS]
        self._places = weights["embeddings.position_embeddings.weight"].float()
        self._places = self._places + weights["embeddings.token_type_embeddings.weight"][0]

        def joined(*names: str) -> list[Tensor]:
            parts = ([weights[f"{name}.{part}"] for name in names] for part in ("weight", "bias"))
            return [torch.cat(own).to(precision) for own in parts]

        def norm(name: str) -> _Step:
            weight, bias = joined(f"{name}.LayerNorm")
            shape, eps = weight.shape, config["layer_norm_eps"]
            return partial(
                functional.layer_norm, normalized_shape=shape, weight=weight, bias=bias, eps=eps
            )

        def layer(name: str) -> list[_Step]:
            heads = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
            dense = (f"{name}.{x}.dense" for x in ("attention.output", "intermediate", "output"))
            linears = joined(*heads), *map(joined, dense)
            norms = norm(f"{name}.attention.output"), norm(f"{name}.output")
            return [*(kernels.linear(*own) for own in linears), *norms]

        self._norm = norm("embeddings")
        self._layers = [layer(f"encoder.layer.{n}") for n in range(config["num_hidden_layers"])]

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> SimpleNamespace:
        states = self._words[input_ids] + self._places[: input_ids.shape[1]]
        states, mask = self._norm(states.to(self._precision)), attention_mask[:, None, None, :]
        for split, mix, widen, narrow, first_norm, second_norm in self._layers:
            heads = split(states).unflatten(2, (3, self.config.num_attention_heads, -1))
            query, key, value = heads.permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, mask)
            states = first_norm(states + mix(attended.transpose(1, 2).flatten(2)))
            states = second_norm(states + narrow(functional.gelu(widen(states))))
        return SimpleNamespace(last_hidden_state=states)
