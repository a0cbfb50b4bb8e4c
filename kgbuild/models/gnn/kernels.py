"""Where the encoder runs, in what precision, and on which of the processor's kernels."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Emulated, it would be slower than float32.
BFLOAT16 = (
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE.type == "cuda"
    else torch.cpu._is_avx512_bf16_supported()
)
PRECISION = torch.bfloat16 if BFLOAT16 else torch.float32
_ONEDNN = DEVICE.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_USUAL_ROWS = 128


def linear(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """For weights that no longer change, which oneDNN then lays out once and not at each call."""
    if not _ONEDNN:
        return lambda values: nn.functional.linear(values, weight, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    return lambda values: torch.ops.mkldnn._linear_pointwise(values, packed, bias, "none", [], "")


def frozen(network: nn.Module) -> nn.Module:
    """Any encoder, made ready to read and no longer to learn."""
    for part in network.eval().requires_grad_(False).to(DEVICE, PRECISION).modules():
        if isinstance(part, nn.Linear):
            part.forward = linear(part.weight, part.bias)  # type: ignore[method-assign,assignment]
    return network
