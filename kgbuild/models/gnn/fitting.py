"""The training loop that the networks share, and the loss on a pair's three answers."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from kgbuild import files, progress
from kgbuild.models.readers import UNKNOWN

T = TypeVar("T")
log = logging.getLogger(__name__)


def answers(output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Logits: that a pair is related; of its label if it is; of its label if someone linked it.

    People link the pairs whose order matters, so their labels differ from those of all pairs.
    """
    labels, shift = output[:, :-1].chunk(2, dim=1)
    return output[:, -1], labels, labels + shift


def pair_losses(
    output: Tensor, implied: Tensor, stated: Tensor, weights: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    related, labels, linked = answers(output)
    summed: dict[str, Any] = {"weight": weights, "ignore_index": UNKNOWN, "reduction": "sum"}
    known = (implied != UNKNOWN).to(output.dtype)
    return (
        nn.functional.binary_cross_entropy_with_logits(related, known, reduction="sum"),
        nn.functional.cross_entropy(labels, implied, **summed),
        nn.functional.cross_entropy(linked, stated, **summed),
    )


def grouped(
    network: nn.Module, slow: tuple[str, ...], slow_rate: float, rate: float
) -> list[tuple[list[nn.Parameter], float]]:
    """The parameters to tune, with their learning rates. `slow` has prefixes of names."""
    tuned = [
        (name.startswith(slow), p) for name, p in network.named_parameters() if p.requires_grad
    ]
    return [
        ([p for is_slow, p in tuned if is_slow == own], pace)
        for own, pace in ((True, slow_rate), (False, rate))
    ]


def _state(optimizer: torch.optim.Optimizer) -> Iterator[tuple[str, Tensor]]:
    parameters = (p for group in optimizer.param_groups for p in group["params"])
    for number, parameter in enumerate(parameters):
        yield f"{number}", parameter.data
        yield from (
            (f"{number} {name}", value) for name, value in optimizer.state[parameter].items()
        )


def _resume(optimizer: torch.optim.Optimizer, path: Path) -> int:
    with files.undamaged(path, "Delete it, to train that part afresh."):
        saved = load_file(path)
    state: dict[int, dict[str, Tensor]] = {}
    for key, value in saved.items():
        if " " in key:
            state.setdefault(int(key.split()[0]), {})[key.split()[1]] = value
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    for key, value in _state(optimizer):
        value.copy_(saved[key])
    return int(saved["epochs"])


def fit(
    groups: Sequence[tuple[list[nn.Parameter], float]],
    batches: Sequence[T],
    loss_of: Callable[[T], Tensor],
    epochs: int,
    seed: int,
    title: str = "",
    checkpoint: Path | None = None,
) -> None:
    """`groups` are parameters with their learning rate. Each epoch is seeded on its own, so a run
    that resumes ends as one that never stopped."""
    optimizer = torch.optim.AdamW([{"params": own} for own, _ in groups], fused=True)
    done = _resume(optimizer, checkpoint) if checkpoint and checkpoint.exists() else 0
    steps, parameters = epochs * len(batches), [p for own, _ in groups for p in own]
    for epoch in range(done, epochs):
        chance, total = random.Random(f"{seed} {epoch}"), 0.0
        torch.manual_seed(chance.getrandbits(32))
        shuffled = chance.sample(batches, len(batches))
        counted = progress.track(shuffled, f"Epoch {epoch + 1} of {epochs}", len(batches))
        for step, batch in enumerate(counted, epoch * len(batches)):
            pace = min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps), 1)
            for group, (_, rate) in zip(optimizer.param_groups, groups, strict=True):
                group["lr"] = pace * rate
            optimizer.zero_grad()
            (loss := loss_of(batch)).backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            total += loss.item()
        if checkpoint:
            with files.new_file(checkpoint) as scratch:
                save_file({**dict(_state(optimizer)), "epochs": torch.tensor(epoch + 1)}, scratch)
        if title:
            log.info(
                "%s, epoch %d of %d: loss %.3f", title, epoch + 1, epochs, total / len(batches)
            )
