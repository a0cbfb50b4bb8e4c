"""An encoder's files, from a folder or by name. The hub is asked only if they are missing."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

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
