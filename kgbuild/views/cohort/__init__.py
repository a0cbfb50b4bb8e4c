"""Cohort questions: who had one concept within so many days before another?"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.linking.stage import unchanged
from kgbuild.views.cohort.concepts import Wanted
from kgbuild.views.cohort.occurrences import Shard, from_table, parse_day
from kgbuild.views.cohort.verdicts import COLUMNS, VERDICTS, judge
from kgbuild.workspace import Workspace

__all__ = ["COLUMNS", "ask"]
log = logging.getLogger(__name__)


def _rows(
    workspace: Workspace,
    wanted: Sequence[Wanted],
    rows: dict[str, Any],
    within: int | None,
    as_of: int | None,
) -> Iterator[tuple[Any, ...]]:
    for number in workspace.shards():
        shard = Shard(workspace, number, as_of)
        found = [shard.occurrences(each) for each in wanted]
        for patient in shard.patient_ids:
            extra = rows.pop(patient, ((), ()))
            first, second = (
                [*own.get(patient, ()), *more] for own, more in zip(found, extra, strict=True)
            )
            yield patient, *judge(first, second, within, shard.chain)
    for patient, (first, second) in rows.items():
        yield patient, *judge(first, second, within, lambda a, b: None)


def ask(
    workspace: Workspace,
    names: Sequence[str],
    within: int | None,
    as_of: str | None,
    tables: Sequence[Any],
    date_order: str | None,
) -> list[tuple[Any, ...]]:
    """A row of `COLUMNS` for each patient: the definite, then the possible, then the rest."""
    if within is not None and within < 0:
        raise KgbuildError("--within must not be below 0.")
    last = parse_day(as_of, date_order, "--as-of") if as_of else None
    linker = unchanged(workspace)
    wanted = [Wanted(name, linker) for name in names]
    rows: dict[str, Any] = defaultdict(lambda: ([], []))
    for table in tables:
        for patient, side, occurrence in from_table(
            table if hasattr(table, "columns") else Path(table), wanted, linker, date_order
        ):
            if last is None or (occurrence.stated.earliest or 0) <= last:
                rows[patient][side].append(occurrence)
    answers = sorted(
        _rows(workspace, wanted, rows, within, last),
        key=lambda row: (VERDICTS.index(row[1]), row[0]),
    )
    for each in wanted:
        each.require_known()
        log.info("%s", each.describe())
    return answers
