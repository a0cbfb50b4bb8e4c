"""The `csv` export: the JSON Lines form, with a row for each note, mention and link."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from kgbuild.delimited import write_rows
from kgbuild.errors import KgbuildError
from kgbuild.notes.jsonl import PLACED, Read, Row, note_of
from kgbuild.records import FLAGS

_RECORDS = {"mention": "mentions", "link": "links", "pair": "pairs", "timeline": "timeline"}
_AS_JSON = ("parts", "attributes", "offset", "duration", "gold_concepts")
_COLUMNS = (
    *("record", "patient_id", "note_id", "date", "id", "text", "start", "end", "kind", "type"),
    *("cui", "concept", *FLAGS, "section", *PLACED, "moment"),
    *("source", "relation", "target", "probability"),
    *(*_AS_JSON, "admitted", "discharged", "date_order", "format_version"),
)


def is_export(columns: Sequence[str]) -> bool:
    return {"record", "format_version"} <= set(columns)


def write(path: Path, notes: Iterable[Mapping[str, Any]]) -> int:
    count = 0

    def rows() -> Iterator[list[object]]:
        nonlocal count
        for note in notes:
            count += 1
            shared = {name: note[name] for name in ("patient_id", "note_id", "date")}
            own = [
                {"record": name, **shared, **row}
                for name, key in _RECORDS.items()
                for row in note[key]
            ]
            for row in ({"record": "note", **note}, *own):
                yield [
                    json.dumps(row[key]) if key in _AS_JSON and key in row else row.get(key)
                    for key in _COLUMNS
                ]

    write_rows(path, _COLUMNS, rows())
    return count


def _fields(cells: Mapping[str, str]) -> dict[str, Any]:
    return {
        k: json.loads(cell) if k in _AS_JSON else cell.removeprefix("'")
        for k, cell in cells.items()
        if cell
    }


def read(path: Path, rows: Iterable[tuple[int, dict[str, str] | KgbuildError]]) -> Iterator[Read]:
    def whole() -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in rows:
            if isinstance(cells, KgbuildError):
                raise cells
            yield number, cells

    for _, group in groupby(whole(), lambda row: row[1].get("note_id")):
        own = list(group)
        place = f"{path}, line {own[0][0]}"
        try:
            (note,) = (_fields(cells) for _, cells in own if cells["record"] == "note")
            lists = {
                key: [_fields(c) for _, c in own if c["record"] == name]
                for name, key in _RECORDS.items()
            }
            yield note_of(Row.model_validate({"text": "", **note, **lists}), place, path.stem)
        except ValueError:
            fix = "Keep each note's rows together and as they were exported."
            yield place, KgbuildError(f"{place}: these rows are not one whole note. {fix}")
