"""Notes as rows of CSV, TSV or Parquet, under MIMIC's or OMOP's column names or the user's own."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgbuild import delimited
from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name
from kgbuild.notes import spreadsheet
from kgbuild.notes.checks import MISSING
from kgbuild.notes.jsonl import Read, Row, note_of
from kgbuild.options import ReadingOptions

PATIENT_COLUMNS = "patient_id subject_id person_id patientid patient mrn"
_DATE_COLUMNS = (
    "date note_date chartdate charttime note_datetime "
    "visit_date encounter_date service_date date_of_service"
)
_WITHOUT = {
    "patient_id": "each note is a patient of its own",
    "date": "the notes have no date but in their text",
}
# For each field: the option that names its column, and the usual names, the best first.
_COLUMNS = {
    "text": ("text_column", "text note_text notetext report_text"),
    "patient_id": ("patient_column", PATIENT_COLUMNS),
    "note_id": ("note_column", "note_id row_id noteid document_id"),
    "date": ("date_column", _DATE_COLUMNS),
    "admitted": ("", "admitted admittime admission_date"),
    "discharged": ("", "discharged dischtime discharge_date"),
}
log = logging.getLogger(__name__)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _wanted(field: str, options: ReadingOptions) -> list[str]:
    option, usual = _COLUMNS[field]
    return [_plain(own)] if (own := getattr(options, option, None)) else usual.split()


def chosen_column(wanted: Sequence[str], columns: Sequence[str], path: object) -> str | None:
    for name in wanted:
        if len(found := [column for column in columns if _plain(column) == name]) > 1:
            raise KgbuildError(f"{path}: two columns are named {name}. Rename one.")
        if found:
            return found[0]
    return None


def _choose(columns: Sequence[str], path: Path, options: ReadingOptions) -> dict[str, str]:
    chosen = {}
    for field, (option, _) in _COLUMNS.items():
        if column := chosen_column(_wanted(field, options), columns, path):
            chosen[field] = column
        elif field == "text" or getattr(options, option, None):
            # The first row is not quoted, since without a header it is a note.
            raise KgbuildError(
                f"{path}: no column is named {' or '.join(_wanted(field, options)[:2])}. Check the "
                f"header, or name the column with --{option.replace('_', '-')}."
            )
    for field in sorted(_WITHOUT.keys() - chosen.keys()) if len(columns) > len(chosen) else ():
        flag = _COLUMNS[field][0].replace("_", "-")
        log.warning("%s: %s, unless you name a column with --%s.", path, _WITHOUT[field], flag)
    return chosen


def identifier(value: object, place: str) -> str | None:
    """A column of numbers with a gap in it is often saved as floats."""
    words = "" if value is None else str(value).strip()
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", words):
        raise KgbuildError(f"{place}: a spreadsheet has rounded an id. Save that column as text.")
    return None if words.lower() in MISSING else re.sub(r"^(\d+)\.0$", r"\1", words)


def _note(cells: Mapping[str, Any], chosen: Mapping[str, str], place: str, default_id: str) -> Read:
    try:
        fields = {f: identifier(cells[c], place) for f, c in chosen.items() if f != "text"}
    except KgbuildError as error:
        return place, error
    text = cells[chosen["text"]]
    if not isinstance(text, str | None):
        return place, KgbuildError(f"{place}: the column {chosen['text']} does not hold text.")
    return note_of(Row.model_validate({"text": text or "", **fields}), place, default_id)


def parquet_rows(path: Path, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20) as file:
            yield dict.fromkeys(file.schema_arrow.names)  # The header.
            for batch in file.iter_batches(256, columns=columns):
                yield from batch.to_pylist()
    except (pa.ArrowException, UnicodeDecodeError):
        raise KgbuildError(f"{path}: not a whole Parquet file. Copy or write it again.") from None


def read_parquet(path: Path, options: ReadingOptions) -> Iterator[Read]:
    chosen = _choose(list(next(parquet_rows(path))), path, options)
    for number, cells in enumerate(parquet_rows(path, list(set(chosen.values())))):
        if number:
            yield _note(cells, chosen, f"{path}, row {number}", f"{path.stem}-{number}")


def read(path: Path, options: ReadingOptions) -> Iterator[Read]:
    texts = _wanted("text", options)
    line = delimited.first_line(path, lambda names: any(_plain(name) in texts for name in names))
    rows = delimited.raw_rows(path, line)
    if spreadsheet.is_export(delimited.header(line)):
        yield from spreadsheet.read(path, rows)
        return
    chosen = _choose(delimited.header(line), path, options)
    for count, (number, cells) in enumerate(rows, 1):
        place = f"{path}, line {number}"
        if isinstance(cells, KgbuildError):
            yield place, cells
        else:
            yield _note(cells, chosen, place, f"{plain_name(path).stem}-{count}")
