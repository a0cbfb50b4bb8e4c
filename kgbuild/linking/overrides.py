"""A site's own word on what a string means."""

from pathlib import Path

from kgbuild import delimited
from kgbuild.errors import KgbuildError

_TEXT, _ID = ("text", "mention", "term", "name"), ("cui", "id", "concept_id")


def read_overrides(path: Path) -> dict[str, str | None]:
    """From a CSV with the columns text and cui. An empty cui leaves the text unlinked."""
    header = delimited.header(delimited.first_line(path))
    text, cui = (next((name for name in names if name in header), None) for names in (_TEXT, _ID))
    if not text or not cui:
        raise KgbuildError(f"{path}: overrides need a header with the columns text and cui.")
    overrides: dict[str, str | None] = {}
    for number, row in delimited.rows(path):
        if overrides.setdefault(row[text], row[cui] or None) != (row[cui] or None):
            raise KgbuildError(
                f"{path}, line {number}: an earlier line gives this text another cui."
            )
    return overrides
