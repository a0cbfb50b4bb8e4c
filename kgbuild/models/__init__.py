"""Trained models, behind one small protocol."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from kgbuild import files
from kgbuild.graph.subgraphs import NoteSubgraphs
from kgbuild.records import Link, NoteGraph

BUNDLED = "bundled"


class Model(Protocol):
    def draft(self, graph: NoteGraph) -> tuple[Link, ...]:
        """The patient graph: a first guess at each candidate pair."""

    def classify(self, note: NoteSubgraphs) -> Sequence[Sequence[float]]:
        """For each pair, the probability of each of `LABELS`."""


def folder_of(name: files.StrPath) -> Path:
    return Path(__file__).parent / "gnn" / BUNDLED if name == BUNDLED else Path(name)


def describe(name: files.StrPath) -> dict[str, Any]:
    """A model's manifest, without the seconds that it takes to load torch."""
    return files.read_manifest(folder_of(name), "model", "train")


def load(name: files.StrPath) -> Model:
    manifest = describe(name)
    from kgbuild.models.gnn.model import GnnModel

    return GnnModel.load(folder_of(name), manifest)
