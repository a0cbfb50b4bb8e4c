"""One note's part of the merged graph, from the workspace's records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kgbuild import files
from kgbuild.records import Answer, Concept, Fact, Knowledge, LinkedNote, Note, NoteGraph
from kgbuild.workspace import Workspace


class Predicted(NamedTuple):
    """A note, its graph with the patient's links, and a fingerprint of all that went into it."""

    note: Note
    graph: NoteGraph
    digest: str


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
        anchors = tuple(tuple(concept.id for concept in g.anchors) for g in linked.groundings)
        generated = [self._answers[concept].knowledge for concept in self._answered(linked)]
        concepts, facts = Knowledge.union([linked.curated, *generated])
        knowledge = in_use({concept.id: concept for concept in concepts}, facts, anchors)
        return NoteGraph(*linked.note[:3], linked.note.mentions, anchors, knowledge)


def predicted_graphs(workspace: Workspace) -> Iterator[Predicted]:
    """For a workspace whose predictions are up to date."""
    sources = Sources(workspace.answers())
    for shard in workspace.shards():
        predictions = workspace.predictions(shard)
        for linked in workspace.notes(shard):
            made = predictions[linked.note.note_id]
            graph = sources.graph(linked)._replace(draft=made.draft, timeline=made.timeline)
            yield Predicted(linked.note, graph, made.inputs)
