"""Loading a base encoder, to train it or to read with a model's tuned weights."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tokenizers
import torch
from safetensors.torch import load_file
from torch import Tensor

from kgbuild.errors import KgbuildError
from kgbuild.models.gnn import kernels
from kgbuild.models.gnn.bert import WORDS, Bert
from kgbuild.models.gnn.hub import encoder_folder
from kgbuild.models.gnn.tokens import Tokenizer
from kgbuild.options import DEFAULT_ENCODER


def load_encoder(name: str) -> tuple[Tokenizer, Any]:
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
    special = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id
    return Tokenizer(tokenizer.backend_tokenizer, *special), network


def _digest(words: Tensor) -> str:
    return hashlib.sha256(words[::16].contiguous().numpy().tobytes()).hexdigest()[:24]


def fingerprint(network: Any) -> str:
    """Of the word embeddings, which a saved model leaves out and so must find unchanged."""
    return _digest(network.get_input_embeddings().weight)


def load_new(name: str) -> tuple[dict[str, Any], Tokenizer, Any]:
    """To be trained, with the settings by which `load_base` finds it again."""
    tokenizer, encoder = load_encoder(name)
    lasting = str(Path(name).resolve()) if Path(name).is_dir() else name
    return {"encoder": lasting, "encoder_fingerprint": fingerprint(encoder)}, tokenizer, encoder


def load_base(settings: Mapping[str, Any]) -> tuple[Tokenizer, Any]:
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


def _without_transformers(
    settings: Mapping[str, Any], tuned: Mapping[str, Tensor]
) -> tuple[Tokenizer, Bert] | None:
    if settings["encoder"] != DEFAULT_ENCODER or kernels.DEVICE.type != "cpu":
        return None
    folder = encoder_folder(os.environ.get("KGBUILD_ENCODER") or DEFAULT_ENCODER)
    paths = [folder / name for name in ("config.json", "tokenizer.json", "model.safetensors")]
    weights = load_file(paths[2]) if all(path.exists() for path in paths) else {}
    if WORDS not in weights or _digest(weights[WORDS]) != settings["encoder_fingerprint"]:
        return None
    splitter = tokenizers.Tokenizer.from_file(str(paths[1]))
    return (
        Tokenizer(splitter, *map(splitter.token_to_id, ("[CLS]", "[SEP]", "[PAD]"))),
        Bert(json.loads(paths[0].read_bytes()), {**weights, **tuned}, kernels.PRECISION),
    )


def load_tuned(settings: Mapping[str, Any], tuned: Mapping[str, Tensor]) -> tuple[Tokenizer, Any]:
    """A saved model's encoder, ready to read."""
    if quick := _without_transformers(settings, tuned):
        return quick
    tokenizer, encoder = load_base(settings)
    encoder.load_state_dict({**encoder.state_dict(), **tuned})
    return tokenizer, kernels.frozen(encoder)
