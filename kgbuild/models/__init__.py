"""Models: readers of the text, and a judge that weighs their scores with the pair's subgraph."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgbuild import files

if TYPE_CHECKING:
    from kgbuild.models.model import Model

BUNDLED = "bundled"


def folder_of(name: files.StrPath) -> Path:
    return Path(__file__).parent / "gnn" / BUNDLED if name == BUNDLED else Path(name)


def describe(name: files.StrPath) -> dict[str, Any]:
    """A model's manifest, without the seconds that it takes to load torch."""
    return files.read_manifest(folder_of(name), "model", "train")


def load(name: files.StrPath) -> "Model":
    """Loaded once for as long as its files stay the same."""
    describe(name)
    folder = folder_of(name).resolve()
    return _load(folder, tuple((f.name, f.stat().st_mtime_ns) for f in sorted(folder.iterdir())))


@lru_cache(maxsize=2)
def _load(folder: Path, stamp: object) -> "Model":
    from kgbuild.models import model

    return model.load(folder, describe(folder))
