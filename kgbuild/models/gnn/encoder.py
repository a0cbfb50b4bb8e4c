"""The base encoder, from a folder or by name. The hub is asked only for one that is missing."""

import hashlib
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.options import DEFAULT_ENCODER

_WEIGHTS = "model.safetensors"
_FILES = ["*.json", "*.txt", "*.model", _WEIGHTS]
log = logging.getLogger(__name__)


def encoder_folder(name: str) -> Path:
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    with suppress(OSError, ValueError):
        cached = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if (cached / _WEIGHTS).exists():
            return cached
    log.info("Downloading the encoder %s from Hugging Face", name)
    try:
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well.
        raise KgbuildError(
            f"The encoder {name} is not on disk and could not be downloaded "
            f"({type(error).__name__}). Put a copy in a folder and name it in KGBUILD_ENCODER."
        ) from None


def fetch_encoder(output: Path | None) -> Path:
    """The bundled model's encoder: in the hub's cache, or copied for a machine with no network."""
    folder = encoder_folder(DEFAULT_ENCODER)
    return Path(shutil.copytree(folder, output, dirs_exist_ok=True)) if output else folder


def load_encoder(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network."""
    import torch
    import transformers

    folder = encoder_folder(name)
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        config = transformers.AutoConfig.from_pretrained(folder)
        # Dropout inside attention rules out the fused kernel, and doubles a step on a CPU.
        config.attention_probs_dropout_prob = 0.0
        network = transformers.AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, dtype=torch.float32
        )
    except (OSError, ValueError):
        raise KgbuildError(
            f"{folder} is not an encoder: it needs config.json, {_WEIGHTS} and a tokenizer."
        ) from None
    network.pooler = None
    network.get_input_embeddings().requires_grad_(False)
    return tokenizer, network


def fingerprint(network: Any) -> str:
    """Of the word embeddings, which a saved model leaves out and so must find unchanged."""
    sample = network.get_input_embeddings().weight[::16].contiguous()
    return hashlib.sha256(sample.numpy().tobytes()).hexdigest()[:24]
