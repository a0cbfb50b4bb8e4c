"""Clinical notes to knowledge graphs and patient timelines."""

from typing import TYPE_CHECKING, Any

from kgbuild.errors import KgbuildError, NotesSetAside

if TYPE_CHECKING:
    from kgbuild.pipeline import (
        build,
        classify,
        demo,
        evaluate,
        explain,
        export,
        fetch,
        forget,
        generate,
        index,
        link,
        load_subgraphs,
        merge,
        predict,
        query,
        status,
        train,
        view,
    )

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
    from kgbuild import pipeline

    return getattr(pipeline, name)
