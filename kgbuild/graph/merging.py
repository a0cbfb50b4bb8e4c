"""Making a workspace's part of Neo4j equal to the workspace, by writing only the difference."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from xxhash import xxh3_64_hexdigest

from kgbuild.errors import KgbuildError
from kgbuild.graph.database import FORMAT_VERSION, Database, Step
from kgbuild.graph.merged import Predicted
from kgbuild.knowledge.relations import CAPS
from kgbuild.records import GENERATED_RELATIONS, PATIENT, SAME_AS, Concept, Fact, NoteGraph, is_cui
from kgbuild.tables import batched

_TYPES = {
    relation: relation.upper().replace("-", "_").replace(" ", "_")
    for relation in (*CAPS, *GENERATED_RELATIONS, SAME_AS)
}
_NOTES_AT_ONCE = 50


def _fact_id(fact: Fact) -> str:
    return xxh3_64_hexdigest("\x1f".join(map(str, fact)).encode())


def _size(graph: NoteGraph) -> int:
    edges = sum(map(len, graph.anchors)) + len(graph.draft) + len(graph.timeline)
    return 1 + len(graph.mentions) + edges


def _note_row(database: Database, predicted: Predicted) -> dict[str, Any]:
    note, graph, digest = predicted
    owner = {"patient_id": note.patient_id, "workspace": database.workspace}
    mentions = [
        {
            "anchors": anchors,
            "fields": {
                **mention._asdict(),
                **owner,
                "kgbuild_id": database.key(note.note_id, mention.id),
                "note_id": note.note_id,
                "position": position,
                "text": mention.words(note.text),
                "parts": [offset for part in mention.parts for offset in part] or None,
            },
        }
        for position, (mention, anchors) in enumerate(
            zip(graph.mentions, graph.anchors, strict=True)
        )
    ]
    fields = {
        "kgbuild_id": database.key(note.note_id),
        "note_id": note.note_id,
        "date": note.date,
        "digest": digest,
        "format_version": FORMAT_VERSION,
        "facts": [_fact_id(fact) for fact in graph.knowledge.facts],
    }
    patient = {"kgbuild_id": database.key(note.patient_id), **owner}
    return {"patient": patient, "note": {**fields, **owner}, "mentions": mentions}


def _link_steps(database: Database, graphs: Iterable[NoteGraph]) -> list[Step]:
    rows = defaultdict(list)
    for graph in graphs:
        keys = {mention.id: database.key(graph.note_id, mention.id) for mention in graph.mentions}
        for stage, links in (("draft", graph.draft), ("timeline", graph.timeline)):
            for position, (head, tail, relation, probability) in enumerate(links):
                fields = {"relation": relation, "probability": probability, "position": position}
                rows["DRAFT" if stage == "draft" else relation].append(
                    {
                        "head": keys[head],
                        "tail": keys[tail],
                        "fields": {"source": PATIENT, "stage": stage, **fields},
                    }
                )
    return [("create_links", kind, own) for kind, own in rows.items()]


def stored_notes(database: Database) -> dict[str, tuple[str, int]]:
    rows = database.read("list_notes")
    if any(row["version"] > FORMAT_VERSION for row in rows):
        raise KgbuildError("A later release of kgbuild wrote this graph. Upgrade kgbuild.")
    return {row["id"]: (row["digest"], row["size"]) for row in rows}


class _Merge:
    """What is left in the three dictionaries at the end is what the workspace no longer has."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._notes = stored_notes(database)
        self._concepts = {row["id"]: Concept(*row) for row in database.read("read_concepts")}
        self._facts = {row["id"]: row["head"] for row in database.read("read_facts")}
        self._done: set[str] = set()
        self.counts = Counter(
            dict.fromkeys(("notes", "concepts", "facts", "written", "removed"), 0)
        )

    def _first_time(self, kind: str, key: str) -> bool:
        if key in self._done:
            return False
        self._done.add(key)
        self.counts[kind] += 1
        return True

    def add_knowledge(self, graphs: Sequence[NoteGraph]) -> None:
        concepts, facts = [], defaultdict(list)
        for concept in sorted({c for graph in graphs for c in graph.knowledge.concepts}):
            if (
                self._first_time("concepts", concept.id)
                and self._concepts.pop(concept.id, None) != concept
            ):
                fields = concept._asdict()
                fields["kgbuild_id"] = fields.pop("id")
                fields["cui"] = concept.id if is_cui(concept.id) else None
                concepts.append({**fields, self._database.view: [concept.name, concept.type]})
        for fact in dict.fromkeys(f for graph in graphs for f in graph.knowledge.facts):
            key = _fact_id(fact)
            if self._first_time("facts", key) and not self._facts.pop(key, None):
                fields = {"id": key, **fact._asdict()}
                row = {"head": fields.pop("head"), "tail": fields.pop("tail"), "fields": fields}
                facts[_TYPES.get(fact.relation, _TYPES["related_to"])].append(row)
        self._database.write_batches("merge_concepts", concepts)
        for kind, rows in facts.items():
            self._database.write_batches("merge_facts", rows, kind)
        self.counts["written"] += len(concepts) + sum(map(len, facts.values()))

    def add_notes(self, notes: Sequence[Predicted]) -> None:
        database = self._database
        changed = [
            each
            for each in notes
            if self._notes.pop(database.key(each.note.note_id), None)
            != (each.digest, _size(each.graph))
        ]
        if changed:
            rows = [_note_row(database, each) for each in changed]
            database.write(
                ("delete_notes", "", [row["note"]["kgbuild_id"] for row in rows]),
                ("create_notes", "", rows),
                *_link_steps(database, (each.graph for each in changed)),
            )
        self.counts.update(notes=len(notes), written=len(changed))

    def remove_the_rest(self) -> None:
        facts = [{"id": key, "head": head} for key, head in self._facts.items()]
        self._database.write_batches("delete_notes", list(self._notes))
        self._database.write(("delete_patients", "", ()))
        self._database.write_batches("delete_facts", facts)
        self._database.write_batches("delete_concepts", list(self._concepts))
        self.counts["removed"] = len(self._notes) + len(facts) + len(self._concepts)


def merge(database: Database, notes: Iterable[Predicted]) -> dict[str, int]:
    database.create_schema()
    state = _Merge(database)
    for batch in batched(notes, _NOTES_AT_ONCE):
        state.add_knowledge([each.graph for each in batch])
        state.add_notes(batch)
    state.remove_the_rest()
    return dict(state.counts)
