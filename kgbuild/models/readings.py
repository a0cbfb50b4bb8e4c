"""The encoder's scores for raw notes, kept from `link` to `predict` so as to encode them once."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from kgbuild.records import LinkedNote


class Readings:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._places = file, dict[str, tuple[int, int]]()

    def put(self, linked: LinkedNote, model: str, scores: bytes) -> None:
        if scores:
            self._places[linked.digest + model] = self._file.seek(0, 2), self._file.write(scores)

    def take(self, linked: LinkedNote, model: str) -> bytes:
        """Empty for a note that has none."""
        offset, size = self._places.pop(linked.digest + model, (0, 0))
        self._file.seek(offset)
        return self._file.read(size)


@contextmanager
def kept() -> Iterator[Readings]:
    with tempfile.TemporaryFile() as file:
        yield Readings(file)
