"""The limits on input. Each lies far above real use, and is checked before the costly work."""

from collections.abc import Iterator
from typing import IO

from kgbuild.errors import KgbuildError

NOTE_CHARACTERS = 2_000_000
MENTIONS = 100_000
PAIRS = 500_000  # Links, or pairs asked for, in one note.
RECORD_CHARACTERS = 64_000_000  # A line of JSON, a row of a table, or one note's file.


def check(count: int, limit: int, what: str, place: object) -> None:
    if count > limit:
        raise KgbuildError(f"{place}: more than {limit:,} {what}, which is the limit. Split it.")


def whole(stream: IO[str], place: object) -> str:
    text = stream.read(RECORD_CHARACTERS + 1)
    check(len(text), RECORD_CHARACTERS, "characters", place)
    return text


def lines(stream: IO[str], path: object) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(RECORD_CHARACTERS + 1), ""), 1):
        if len(line) > RECORD_CHARACTERS:
            check(len(line), RECORD_CHARACTERS, "characters", f"{path}, line {number}")
        yield line
