"""The stages in order, each a public function and a command of the same name.

Each returns a summary that is plain JSON, and raises `KgbuildError` for what its user can fix.
Libraries load inside the stage that needs them, so that the others start quickly.
"""

from kgbuild.pipeline.building import build, fetch, generate, index, link, merge, predict, status
from kgbuild.pipeline.learning import classify, evaluate, explain, train
from kgbuild.pipeline.using import demo, export, forget, load_subgraphs, query, view

__all__ = [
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
