"""Importing a library without the others that it loads just for their being installed."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder

# Only kgbuild's own processes fill this, since a caller's program may need the libraries whole.
_unneeded: set[str] = set()


class _Hidden(MetaPathFinder):
    def find_spec(self, name: str, *rest: object, **named: object) -> None:
        if name in _unneeded:
            raise ModuleNotFoundError(name=name)


@contextmanager
def lean() -> Iterator[None]:
    sys.meta_path.insert(0, hidden := _Hidden())
    try:
        yield
    finally:
        sys.meta_path.remove(hidden)


def own_process(*also_unneeded: str) -> None:
    """medspaCy's NLTK loads SciPy and scikit-learn, pyarrow and neo4j pandas, and spaCy torch."""
    _unneeded.update(("scipy", "sklearn", "pandas", *also_unneeded))
    gc.set_threshold(200_000)  # A stage makes many records and few cycles.
