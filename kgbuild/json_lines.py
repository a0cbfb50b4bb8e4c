"""JSON Lines, with errors that give the line and the field but never the content."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from kgbuild.errors import KgbuildError
from kgbuild.files import new_file, reading

T = TypeVar("T")


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    field = ".".join(map(str, problem["loc"]))
    return f"{field}: {problem['msg']}" if field else problem["msg"]


def read_lines(path: Path, shape: type[T]) -> Iterator[tuple[int, T]]:
    parse = TypeAdapter(shape).validate_json
    with reading(path) as stream:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            try:
                yield number, parse(line.rstrip())
            except ValidationError as error:
                problem = first_problem(error).replace("at line 1 column", "at column")
                raise KgbuildError(
                    f"{path}, line {number}: {problem}. Correct the line, which must be one whole "
                    "JSON object."
                ) from None


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    count = 0
    with new_file(path) as scratch, scratch.open("wb") as plain:
        zipped = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", fileobj=plain, mtime=0) if zipped else plain as stream:
            for row in rows:
                stream.write(json.dumps(row).encode() + b"\n")
                count += 1
    return count
