"""The export stage: a workspace in each of the formats."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgbuild import progress
from kgbuild.graph.export import write_export
from kgbuild.graph.merged import Predicted, Sources, predicted_graphs
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.json_lines import write_lines
from kgbuild.models.drafter import out_of_fold
from kgbuild.models.prediction import current, predict
from kgbuild.notes.jsonl import to_json
from kgbuild.temporal.pairs import asked_pairs, candidate_pairs, gold_labels
from kgbuild.workspace import Workspace

log = logging.getLogger(__name__)


def write_notes(workspace: Workspace, output: Path) -> dict[str, int]:
    """Whatever exists so far, less stale predictions, which may name mentions that have gone."""
    lacking = 0

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal lacking
        for linked, made, _ in current(workspace):
            lacking += made is None
            yield to_json(linked, asked_pairs(linked.note), made)

    count = write_lines(output, rows())
    if lacking:
        log.info("%d notes have no up-to-date timeline. `kgbuild predict` adds them.", lacking)
    return {"notes": count, "notes_without_predictions": lacking}


def _drafted_out_of_fold(workspace: Workspace, folds: int) -> Iterator[Predicted]:
    sources = Sources(workspace.answers())
    drafters = out_of_fold([linked.note for linked in workspace.all_notes()], folds)
    for linked in workspace.all_notes():
        graph = sources.graph(linked)
        yield Predicted(
            linked.note, graph._replace(draft=drafters[graph.patient_id].draft(graph)), ""
        )


@contextmanager
def graphs(
    workspace: Workspace, neo4j: str | None, folds: int | None
) -> Iterator[Iterable[Predicted]]:
    """Every note's graph: from the database, drafted out of fold, or as predicted."""

    def counted(notes: Iterable[Predicted]) -> Iterable[Predicted]:
        return progress.track(notes, "Exporting", workspace.note_count())

    if folds is not None:
        yield counted(_drafted_out_of_fold(workspace, folds))
    elif neo4j:
        from kgbuild.graph.database import connect
        from kgbuild.graph.reading import read_graphs

        with connect(neo4j, workspace.id) as database:
            predict(workspace)
            yield counted(read_graphs(database, predicted_graphs(workspace)))
    else:
        predict(workspace)
        yield counted(predicted_graphs(workspace))


def write_subgraphs(notes: Iterable[Predicted], output: Path, max_edges: int) -> dict[str, int]:
    cut = (
        subgraphs(g, asked_pairs(note) or candidate_pairs(g.mentions), gold_labels(note), max_edges)
        for note, g, _ in notes
    )
    return write_export(output, cut)
