"""Clinical notes to knowledge graphs and patient timelines."""

from typing import TYPE_CHECKING, Any

from kgbuild.errors import KgbuildError, NotesSetAside

if TYPE_CHECKING:
    from kgbuild.pipeline.building import build, generate, link, merge, predict, status
    from kgbuild.pipeline.learning import classify, evaluate, explain, train
    from kgbuild.pipeline.packing import fetch, index
    from kgbuild.pipeline.using import demo, export, forget, load_subgraphs, query, view

__all__ = [
    "KgbuildError",
    "NotesSetAside",
    "build",
    "classify",
    "demo",
    "evaluate",
    "explain",
    "export",
    "fetch",
    "forget",
    "generate",
    "index",
    "link",
    "load_subgraphs",
    "merge",
    "predict",
    "query",
    "status",
    "train",
    "view",
]


def __getattr__(name: str) -> Any:
    """The pipeline loads on first use, which keeps `kgbuild --help` quick."""
    if name not in __all__:
        raise AttributeError(f"module 'kgbuild' has no attribute {name!r}")
    from kgbuild.pipeline import building, learning, packing, using

    return (vars(packing) | vars(building) | vars(learning) | vars(using))[name]
