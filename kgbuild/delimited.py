"""Rows of a CSV or TSV file, by column name."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from kgbuild import limits
from kgbuild.errors import KgbuildError
from kgbuild.files import new_file, reading

_TITLE_LINES = 20


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def first_line(path: Path, fits: Callable[[list[str]], bool] = bool) -> str:
    """The first that is not blank or a comment, or a later one that `fits` as a header."""
    with reading(path) as stream:
        lines = iter(lambda: stream.readline(1 << 20), "")
        filled = (line for line in lines if line.strip() and not line.startswith(("#", "sep=")))
        if not (first := list(islice(filled, _TITLE_LINES))):
            raise KgbuildError(f"{path} is empty.")
    return next((line for line in first if fits(header(line))), first[0])


def delimiter(line: str) -> str:
    return max(",\t;|", key=line.count)


def header(line: str) -> list[str]:
    return _names(next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=delimiter(line))))


def _broken(path: Path, number: int, cause: object) -> KgbuildError:
    return KgbuildError(
        f"{path}, line {number}: {cause}. Is the file truncated, or a value with a comma unquoted?"
    )


def raw_rows(path: Path, line: str) -> Iterator[tuple[int, dict[str, str] | KgbuildError]]:
    """The rows below the header `line`, each with its line number, and with cells as they are."""
    columns = header(line)
    csv.field_size_limit(limits.RECORD_CHARACTERS)
    with reading(path) as stream:
        lines = limits.lines(stream, path)
        skipped = next(number for number, text in enumerate(lines, 1) if text.startswith(line))
        reader = csv.reader(
            lines, delimiter=delimiter(line), strict=True, skipinitialspace=line.count(", ") > 0
        )
        try:
            for cells in reader:
                number = skipped + reader.line_num
                # Files that were joined repeat their header.
                if (
                    not any(map(str.strip, cells))
                    or _names([cell[:99] for cell in cells]) == columns
                ):
                    continue
                if len(cells) < len(columns) or any(cells[len(columns) :]):
                    cause = f"{len(cells)} columns where the header has {len(columns)}"
                    yield number, _broken(path, number, cause)
                else:
                    yield number, dict(zip(columns, cells, strict=False))
        except csv.Error as error:
            raise _broken(path, skipped + reader.line_num, error) from None


def rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, under lower-case column names."""
    for number, row in raw_rows(path, first_line(path)):
        if isinstance(row, KgbuildError):
            raise row
        yield number, {name: cell.strip() for name, cell in row.items()}


_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def _defused(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA) else cell


def write_rows(path: Path, columns: Sequence[str], cells: Iterable[Iterable[object]]) -> None:
    # With the byte-order mark, Excel reads it as UTF-8.
    with new_file(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(columns)
        writer.writerows(map(_defused, row) for row in cells)
