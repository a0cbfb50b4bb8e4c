"""The export stage: a workspace in each of the formats."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgbuild import progress
from kgbuild.graph.export import write_export
from kgbuild.graph.merged import Predicted, Sources, predicted_graphs
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.json_lines import write_lines
from kgbuild.mentions import sections
from kgbuild.models.layout import layout_of
from kgbuild.models.prediction import freshness, predict, records
from kgbuild.models.readers import Course, draft, folds_of
from kgbuild.models.words import WordsReader
from kgbuild.notes import folders, jsonl, spreadsheet
from kgbuild.options import TrainingOptions
from kgbuild.records import Attribute, Dates, Event, Link, LinkedNote, Note, Prediction
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import Scheme, fold
from kgbuild.temporal.pairs import asked_pairs, candidate_pairs, gold_labels
from kgbuild.temporal.patients import is_dated
from kgbuild.workspace import Workspace

log = logging.getLogger(__name__)
_Events = dict[tuple[str, str], Event]


def _to_section_times(linked: LinkedNote, events: Sequence[Event]) -> Iterator[Link]:
    """i2b2 links each event to the admission or, from the hospital course on, to the discharge."""
    dates = linked.dates or Dates()
    times = {
        e.earliest: e.mention
        for e in reversed(events)
        if e.kind == "time" and e.earliest == e.latest and is_dated(e)
    }
    later = False
    for event in events:
        later |= event.context.section == sections.COURSE
        date, relation = (
            (dates.discharged, event.discharge_rel)
            if later
            else (dates.admitted, event.admission_rel)
        )
        if date and date[:10] in times and relation:
            yield Link(event.mention, times[date[:10]], fold(relation) or relation)


def _as_predicted(
    linked: LinkedNote, made: Prediction | None, events: _Events, format: str
) -> Note:
    """The note with kgbuild's own links and attributes in place of the gold."""
    note, attributes = linked.note, []
    for mention in note.mentions:
        event = events[note.note_id, mention.id]
        if mention.kind == "time":
            values = {"val": event.earliest if event.earliest == event.latest else None}
        else:
            flags = event.context
            unless_planned = "POSSIBLE" if flags.uncertain else "FACTUAL"
            values = {
                "polarity": "NEG" if flags.negated else "POS",
                "modality": "HYPOTHETICAL" if flags.hypothetical else unless_planned,
                "doc_time_rel": event.doc_time_rel,
            }
        attributes += [
            Attribute(mention.id, name, value) for name, value in values.items() if value
        ]
    links, (date, admitted, discharged) = made.timeline if made else (), linked.dates or Dates()
    if made and format == "i2b2":
        closure, told = Closure(links, made.intervals), {link[:2] for link in links}
        placed = [events[note.note_id, mention.id] for mention in note.mentions]
        links += tuple(
            x for x in _to_section_times(linked, placed) if x[:2] not in told and closure.add(x)
        )
    return note._replace(
        links=links,
        attributes=tuple(attributes),
        date=date,
        admitted=admitted,
        discharged=discharged,
    )


def write_notes(
    workspace: Workspace, output: Path, format: str, links: str | None
) -> dict[str, Any]:
    """Whatever exists so far. A format with room for one set of links gets those asked for."""
    lacking = 0

    def entries() -> Iterator[tuple[LinkedNote, Prediction | None, _Events]]:
        nonlocal lacking
        for record in records(workspace):
            events = {(event.note_id, event.mention): event for event in record.patient.events}
            for linked, made in record.entries:
                lacking += made is None
                yield linked, made, events

    counted, summary = progress.track(entries(), "Exporting", workspace.note_count()), {}
    if format in folders.WRITERS:
        links = links or (
            "predicted" if any(fresh for _, _, fresh, _ in freshness(workspace)) else "gold"
        )
        notes = (
            _as_predicted(*each, format) if links == "predicted" else each[0].note
            for each in counted
        )
        count, summary = folders.write(output, format, notes), {"links": links}
    else:
        count = (spreadsheet.write if format == "csv" else write_lines)(
            output, (jsonl.to_json(*each) for each in counted)
        )
    if lacking and links != "gold":
        log.info("%d notes have no up-to-date timeline. `kgbuild predict` adds them.", lacking)
    return {"notes": count, "notes_without_predictions": lacking, **summary}


def _drafted_out_of_fold(workspace: Workspace, folds: int) -> Iterator[Predicted]:
    sources, notes = Sources(workspace.answers()), [linked.note for linked in workspace.all_notes()]
    course, drafters = Course(Scheme(), TrainingOptions()), {}
    for held_out in folds_of(notes, folds):
        drafter = WordsReader.fit(
            [note for note in notes if note.patient_id not in held_out], course
        )
        drafters.update(dict.fromkeys(held_out, drafter))
    for linked in workspace.all_notes():
        graph = sources.graph(linked)
        drafted = draft(
            drafters[graph.patient_id], course.scheme, layout_of(graph.text, graph.mentions)
        )
        yield Predicted(linked.note, graph._replace(draft=drafted), "")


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
        subgraphs(graph, asked_pairs(note) or candidate_pairs(graph), gold_labels(note), max_edges)
        for note, graph, *_ in notes
    )
    return write_export(output, cut)
