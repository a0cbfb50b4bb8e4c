"""Notes' graphs, read back from Neo4j."""

from collections.abc import Iterable, Iterator
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.graph.database import Database
from kgbuild.graph.merged import Predicted, in_use
from kgbuild.graph.merging import stored_notes
from kgbuild.records import STAGES, Concept, Fact, Link, Mention, NoteGraph
from kgbuild.tables import batched


def _mention(fields: dict[str, Any]) -> Mention:
    offsets = fields["parts"] or []
    parts = tuple(zip(offsets[::2], offsets[1::2], strict=True))
    return Mention(
        fields["id"], fields["start"], fields["end"], fields["kind"], fields["type"], parts
    )


def read_graphs(database: Database, notes: Iterable[Predicted]) -> Iterator[Predicted]:
    """The same notes, each with the database's graph. Only the text is not the database's."""
    stored_notes(database)
    concepts = {row["id"]: Concept(*row[:4]) for row in database.read("read_concepts")}
    facts = {row["id"]: Fact(*row[1:]) for row in database.read("read_facts")}
    for batch in batched(notes, 50):
        keys = [database.key(each.note.note_id) for each in batch]
        rows = {row["id"]: row for row in database.read("read_notes", keys)}
        for key, each in zip(keys, batch, strict=True):
            note, digest, row = each.note, each.digest, rows.get(key)
            if not row or row["digest"] != digest or len(row["mentions"]) != len(note.mentions):
                raise KgbuildError(
                    f"Note {note.note_id} is missing from Neo4j, or out of date there. Run "
                    "`kgbuild merge` first."
                )
            anchors = tuple(tuple(mention["anchors"]) for mention in row["mentions"])
            own = tuple(facts[fact] for fact in row["facts"] if fact in facts)
            links = (
                tuple(Link(*link[1:]) for link in row["links"] if link[0] == stage)
                for stage in STAGES
            )
            mentions = tuple(map(_mention, row["mentions"]))
            knowledge = in_use(concepts, own, anchors)
            graph = NoteGraph(*note[:3], mentions, anchors, knowledge, *links)
            yield each._replace(graph=graph)
