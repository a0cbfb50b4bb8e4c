"""Where a concept occurs: among a shard's events, and in a table of dated rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgbuild import delimited
from kgbuild.errors import KgbuildError
from kgbuild.linking.linker import Linker
from kgbuild.mentions.dates import day, iso
from kgbuild.notes.checks import iso_date
from kgbuild.notes.table import PATIENT_COLUMNS, chosen_column, identifier, parquet_rows
from kgbuild.records import STATED
from kgbuild.temporal.bounds import Bounds
from kgbuild.temporal.labels import AFTER, BEFORE, OVERLAP, fold, inverse
from kgbuild.views.cohort.concepts import Wanted
from kgbuild.workspace import Workspace

_TABLE_COLUMNS = {
    "patient": PATIENT_COLUMNS,
    "date": "date start_date chartdate charttime starttime startdate "
    "measurement_date drug_exposure_start_date",
    "name": "cui name concept drug medication test lab label concept_name",
    "end": "end_date stoptime enddate drug_exposure_end_date",
}
_NEVER = ("negated", "hypothetical", "family")
_READ = [
    *("patient", "text", "sentence", "note_id", "mention", "context.uncertain", "offset"),
    *("earliest", "latest", "earliest_basis", "latest_basis"),
]
_day = cache(day)


class Occurrence(NamedTuple):
    """`stated` has the bounds that the text or a table gives, and `known` the inferred as well."""

    text: str
    sentence: str
    stated: Bounds
    known: Bounds
    note_id: str
    mention: str | None = None
    uncertain: bool = False
    offset: dict[str, Any] | None = None


def parse_day(value: object, order: str | None, place: str) -> int:
    if not (date := iso_date(None if value is None else str(value), order, place)):
        raise KgbuildError(f"{place}: the date is missing.")
    return day(date)


def _occurrence(row: dict[str, Any]) -> Occurrence:
    known = [_day(row[end]) if row[end] else None for end in ("earliest", "latest")]
    stated = [
        n if row[basis] == STATED else None
        for n, basis in zip(known, ("earliest_basis", "latest_basis"), strict=True)
    ]
    where = row["note_id"], row["mention"], row["context.uncertain"], row["offset"]
    return Occurrence(row["text"], row["sentence"], Bounds(*stated), Bounds(*known), *where)


class Shard:
    """Read by column, since a question concerns few of the events."""

    def __init__(self, workspace: Workspace, number: int, as_of: int | None) -> None:
        self._workspace, self._number = workspace, number
        patients = workspace.table("patients", number, ["patient_id", "events"])
        self.patient_ids: list[str] = patients["patient_id"].to_pylist()
        lists = patients["events"].combine_chunks()
        events = pa.Table.from_struct_array(lists.flatten())
        owners = patients["patient_id"].take(pc.list_parent_indices(lists))
        flat = events.drop_columns("offset").flatten().append_column("offset", events["offset"])
        self._events = flat.append_column("patient", owners)
        flagged = reduce(pc.or_, (self._events[f"context.{flag}"] for flag in _NEVER))
        counted = pc.and_not(pc.equal(self._events["kind"], "event"), flagged)
        if as_of is not None:  # A note with no date may be a later one.
            written = pc.utf8_slice_codeunits(self._events["note_date"], 0, 10)
            counted = pc.and_(counted, pc.less_equal(written, iso(as_of)))
        self._counted, self._words = counted, pc.utf8_lower(self._events["text"])

    def occurrences(self, wanted: Wanted) -> dict[str, list[Occurrence]]:
        named = pc.is_in(self._events["concept"], pa.array(wanted.concepts, pa.string()))
        named = pc.or_(named, pc.is_in(self._words, pa.array(wanted.words, pa.string())))
        wanted.seen |= bool(pc.any(named).as_py())
        found = defaultdict(list)
        for row in self._events.filter(pc.and_(named, self._counted)).select(_READ).to_pylist():
            found[row["patient"]].append(_occurrence(row))
        return found

    @cached_property
    def _timelines(self) -> tuple[dict[str, int], list[int], list[list[str]]]:
        table = self._workspace.table("predictions", self._number, ["note_id", "timeline"])
        lists = table["timeline"].combine_chunks()
        columns = [
            lists.values.field(name).to_pylist() for name in ("source", "relation", "target")
        ]
        return (
            {note: row for row, note in enumerate(table["note_id"].to_pylist())},
            lists.offsets.to_pylist(),
            columns,
        )

    @cached_property
    def _texts(self) -> dict[tuple[str, str], str]:
        notes, mentions, texts = (
            self._events[name].to_pylist() for name in ("note_id", "mention", "text")
        )
        return dict(zip(zip(notes, mentions, strict=True), texts, strict=True))

    def chain(self, a: Occurrence, b: Occurrence) -> tuple[str, str] | None:
        """How the timeline orders two mentions of one note, and the links by which it does."""
        if a.note_id != b.note_id or not (a.mention and b.mention):
            return None
        rows, bounds, columns = self._timelines
        own = slice(*bounds[rows[a.note_id] : rows[a.note_id] + 2])
        steps = defaultdict(list)
        for source, label, target in zip(*(column[own] for column in columns), strict=True):
            steps[source].append((label, target))
            steps[target].append((inverse(label), source))
        for direction in (BEFORE, AFTER):
            paths: dict[str, tuple[tuple[str, str], ...]] = {a.mention: ()}
            for mention in (waiting := [a.mention]):
                for label, other in steps[mention]:
                    if other not in paths and fold(label) in (direction, OVERLAP):
                        paths[other] = (*paths[mention], (label, other))
                        waiting.append(other)
            if path := paths.get(b.mention):
                words = " ".join(
                    f"{label} {self._texts[a.note_id, other]}" for label, other in path
                )
                ordered = any(fold(label) == direction for label, _ in path)
                return direction if ordered else OVERLAP, f"{a.text} {words}"
        return None


def _table_rows(table: Any) -> tuple[Sequence[str], Iterable[tuple[str, dict[str, Any]]]]:
    if not isinstance(table, Path):
        records = enumerate(table.to_dict("records"), 1)
        return list(table.columns), ((f"The table, row {n}", row) for n, row in records)
    if table.suffix.lower() == ".parquet":
        rows = parquet_rows(table)
        return list(next(rows)), ((f"{table}, row {n}", row) for n, row in enumerate(rows, 1))
    header = delimited.header(delimited.first_line(table))
    return header, ((f"{table}, line {n}", row) for n, row in delimited.rows(table))


def from_table(
    table: Any, wanted: Sequence[Wanted], linker: Linker, order: str | None
) -> Iterator[tuple[str, int, Occurrence]]:
    """From a file or a frame: each row's patient, its side of the question, its occurrence."""
    columns, rows = _table_rows(table)
    named = table if isinstance(table, Path) else "The table"
    chosen = {
        field: chosen_column(names.split(), columns, named)
        for field, names in _TABLE_COLUMNS.items()
    }
    for field in ("patient", "date", "name"):
        if not chosen[field]:
            raise KgbuildError(
                f"{named} has no {field} column. Name one: "
                f"{_TABLE_COLUMNS[field].replace(' ', ', ')}."
            )

    @cache
    def sides(name: str) -> list[int]:
        concept = linker.link_strings([name])[0].grounding.concept
        ids = {name.upper(), concept and concept.id}
        return [
            n
            for n, each in enumerate(wanted)
            if name.lower() in each.words or not each.concepts.isdisjoint(ids)
        ]

    for place, row in rows:
        cells = {
            field: identifier(row[column], place) for field, column in chosen.items() if column
        }
        for side in sides(name := cells["name"] or ""):
            if not (patient := cells["patient"]):
                raise KgbuildError(f"{place}: the patient is missing.")
            start, end = (
                parse_day(date, order, place)
                for date in (cells["date"], cells.get("end") or cells["date"])
            )
            wanted[side].seen, bounds = True, Bounds(start, max(start, end))
            yield patient, side, Occurrence(name, place, bounds, bounds, "")
