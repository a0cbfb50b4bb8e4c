"""One note's part of the merged graph, from the workspace's records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from kgbuild import files
from kgbuild.records import (
    Answer,
    Concept,
    Event,
    Fact,
    Join,
    Knowledge,
    LinkedNote,
    Note,
    NoteGraph,
)
from kgbuild.temporal.calendar import dated_edges
from kgbuild.workspace import Workspace


class Predicted(NamedTuple):
    """A note, its graph with the patient's links, and a fingerprint of all that went into it.

    `events` are in the order of its mentions. `joins` are the links that end in this note.
    """

    note: Note
    graph: NoteGraph
    digest: str
    events: tuple[Event, ...] = ()
    joins: tuple[Join, ...] = ()
    intervals: bool = False


def in_use(
    concepts: Mapping[str, Concept], facts: tuple[Fact, ...], anchors: Sequence[Sequence[str]]
) -> Knowledge:
    used = {*(c for ids in anchors for c in ids), *(end for f in facts for end in (f.head, f.tail))}
    return Knowledge(tuple(concepts[concept] for concept in sorted(used)), facts)


class Sources:
    """Joins a note's curated graph to what was generated about its concepts."""

    def __init__(self, answers: Mapping[str, Answer]) -> None:
        self._answers = answers
        self._digests = {concept: files.digest(a.knowledge) for concept, a in answers.items()}

    def _answered(self, linked: LinkedNote) -> list[str]:
        concepts = dict.fromkeys(g.concept.id for g in linked.groundings if g.concept)
        return [concept for concept in concepts if concept in self._answers]

    def inputs(self, linked: LinkedNote, model: str) -> str:
        """Changes exactly when the note's prediction goes stale."""
        return files.digest(
            linked.digest, model, [self._digests[c] for c in self._answered(linked)]
        )

    def graph(self, linked: LinkedNote) -> NoteGraph:
        """Without the patient's links, which are yet to be predicted."""
        anchors = linked.anchors
        generated = [self._answers[concept].knowledge for concept in self._answered(linked)]
        concepts, facts = Knowledge.union([linked.curated, *generated])
        knowledge = in_use({concept.id: concept for concept in concepts}, facts, anchors)
        dated = dated_edges(linked)
        return NoteGraph(*linked.note[:3], linked.note.mentions, anchors, knowledge, dated=dated)


def predicted_graphs(workspace: Workspace) -> Iterator[Predicted]:
    """In order of patient, for a workspace whose predictions are up to date."""
    sources = Sources(workspace.answers())
    for shard in workspace.shards():
        predictions, patients = workspace.predictions(shard), workspace.patients(shard)
        events = {event[:2]: event for patient in patients.values() for event in patient.events}
        joins = defaultdict(list)
        for join in (join for patient in patients.values() for join in patient.joins):
            joins[join.target_note].append(join)
        for linked in workspace.notes(shard):
            note, made = linked.note, predictions[linked.note.note_id]
            graph = sources.graph(linked)._replace(draft=made.draft, timeline=made.timeline)
            placed = tuple(events[note.note_id, mention.id] for mention in note.mentions)
            digest, ending_here = patients[note.patient_id].inputs, tuple(joins[note.note_id])
            yield Predicted(note, graph, digest, placed, ending_here, made.intervals)


def by_patient(notes: Iterable[Predicted]) -> Iterator[list[Predicted]]:
    return (list(own) for _, own in groupby(notes, lambda each: each.note.patient_id))
