"""The base encoder, from a folder or by name. The hub is asked only for one that is missing."""

import hashlib
import logging
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.options import DEFAULT_ENCODER

# Many clinical encoders have only the second, from which transformers reads tensors and no code.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_FILES = ["*.json", "*.txt", "*.model"]
log = logging.getLogger(__name__)


def _snapshot(name: str, on_disk: bool) -> Path:
    from huggingface_hub import snapshot_download

    for weights in _WEIGHTS:
        patterns = [*_FILES, weights]
        folder = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=on_disk))
        if any(folder.glob(weights)):
            return folder
    raise FileNotFoundError(name)


def encoder_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    with suppress(OSError, ValueError):
        return _snapshot(name, on_disk=True)
    log.info("Downloading the encoder %s from Hugging Face", name)
    try:
        return _snapshot(name, on_disk=False)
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
        # Dropout inside attention doubles a step on a CPU, where plain attention is the quickest.
        config.attention_probs_dropout_prob = 0.0
        plain: Any = {} if torch.cuda.is_available() else {"attn_implementation": "eager"}
        transformers.logging.set_verbosity_error()  # It lists the unused heads of any encoder.
        network = transformers.AutoModel.from_pretrained(
            folder, config=config, dtype=torch.float32, **plain
        )
    except (OSError, ValueError):
        raise KgbuildError(
            f"{folder} is not an encoder: it needs config.json, weights and a tokenizer."
        ) from None
    network.pooler = None
    network.get_input_embeddings().requires_grad_(False)
    return tokenizer, network


def fingerprint(network: Any) -> str:
    """Of the word embeddings, which a saved model leaves out and so must find unchanged."""
    sample = network.get_input_embeddings().weight[::16].contiguous()
    return hashlib.sha256(sample.numpy().tobytes()).hexdigest()[:24]


def load_base(settings: Mapping[str, Any]) -> tuple[Any, Any]:
    """The encoder that a saved model was trained on."""
    name = os.environ.get("KGBUILD_ENCODER") or settings["encoder"]
    tokenizer, encoder = load_encoder(name)
    if fingerprint(encoder) != settings["encoder_fingerprint"] and name != settings["encoder"]:
        # The variable may be there for another model.
        tokenizer, encoder = load_encoder(settings["encoder"])
    if fingerprint(encoder) != settings["encoder_fingerprint"]:
        raise KgbuildError(
            f"{name} is not the encoder that this model was trained on. Name a copy of that one "
            "in KGBUILD_ENCODER."
        )
    return tokenizer, encoder
