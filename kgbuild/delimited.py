"""Rows of a small or middling CSV or TSV file, by column name."""

import csv
from collections.abc import Iterator
from pathlib import Path

from kgbuild.errors import KgbuildError
from kgbuild.files import reading


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def first_line(path: Path) -> str:
    """The first line that is neither blank nor a comment."""
    with reading(path) as stream:
        while line := stream.readline(1 << 20):
            if line.strip() and not line.startswith(("#", "sep=")):
                return line
    raise KgbuildError(f"{path} is empty.")


def delimiter(line: str) -> str:
    return max(",\t;", key=line.count)


def header(line: str) -> list[str]:
    return _names(next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=delimiter(line))))


def rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, under lower-case column names."""
    line = first_line(path)
    columns = header(line)
    with reading(path) as stream:
        skipped = next(number for number, text in enumerate(stream, 1) if text == line)
        reader = csv.reader(stream, delimiter=delimiter(line), strict=True)
        try:
            for cells in reader:
                if not "".join(cells).strip():
                    continue
                if len(cells) != len(columns):
                    raise csv.Error(f"{len(cells)} columns where the header has {len(columns)}")
                yield (
                    skipped + reader.line_num,
                    dict(zip(columns, map(str.strip, cells), strict=True)),
                )
        except csv.Error as error:
            raise KgbuildError(
                f"{path}, line {skipped + reader.line_num}: {error}. Is the file truncated, or a "
                "value with a comma unquoted?"
            ) from None
