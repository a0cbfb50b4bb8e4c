"""A generated graph as a file. It holds names, not a pack's rows, so it suits any pack."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from typing_extensions import TypedDict

from kgbuild.json_lines import read_lines, write_lines
from kgbuild.records import Answer, Triplet


class _Line(TypedDict):
    format_version: Literal[1]
    concept: str
    name: str
    model: str
    prompt: str
    triplets: list[Triplet]


def write_answers(path: Path, answers: Iterable[Answer]) -> int:
    fields = Answer._fields[:-1]
    return write_lines(
        path, ({"format_version": 1, **{f: getattr(a, f) for f in fields}} for a in answers)
    )


def read_answers(path: Path) -> Iterator[Answer]:
    for _, row in read_lines(path, _Line):
        yield Answer(row["concept"], row["name"], row["model"], row["prompt"], (*row["triplets"],))
