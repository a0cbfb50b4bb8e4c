"""JSON Lines, with errors that give the line and the field but never the content."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from kgbuild import limits
from kgbuild.errors import KgbuildError
from kgbuild.files import new_file, reading

T = TypeVar("T")


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    field = ".".join(map(str, problem["loc"]))
    return f"{field}: {problem['msg']}" if field else problem["msg"]


def parsed_lines(path: Path, shape: type[T]) -> Iterator[tuple[int, T | KgbuildError]]:
    """A bad line gives an error in its place, and the rest still come."""
    parse = TypeAdapter(shape).validate_json
    with reading(path) as stream:
        for number, line in enumerate(limits.lines(stream, path), 1):
            if line.isspace():
                continue
            try:
                # Files that were joined may each have begun with a byte-order mark.
                yield number, parse(line.removeprefix("\ufeff").rstrip())
            except ValidationError as error:
                problem = first_problem(error).replace("at line 1 column", "at column")
                fix = "Correct the line, which must be one whole JSON object."
                yield number, KgbuildError(f"{path}, line {number}: {problem}. {fix}")


def read_lines(path: Path, shape: type[T]) -> Iterator[tuple[int, T]]:
    for number, row in parsed_lines(path, shape):
        if isinstance(row, KgbuildError):
            raise row
        yield number, row


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    count = 0
    with new_file(path) as scratch, scratch.open("wb") as plain:
        zipped = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", fileobj=plain, mtime=0) if zipped else plain as stream:
            for row in rows:
                stream.write(json.dumps(row).encode() + b"\n")
                count += 1
    return count
