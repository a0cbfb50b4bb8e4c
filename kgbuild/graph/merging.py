"""Making a workspace's part of Neo4j equal to the workspace, by writing only the difference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.graph import rows
from kgbuild.graph.database import BATCH, Database, Step
from kgbuild.graph.merged import Predicted
from kgbuild.knowledge.neighbourhoods import Neighbourhoods
from kgbuild.records import CURATED, Concept, Fact
from kgbuild.tables import batched

_MENTIONS_AT_ONCE, _FACTS_AT_ONCE = 2000, 8000


def stored_notes(database: Database) -> dict[str, Any]:
    found = database.read("list_notes")
    if any(row["version"] > rows.FORMAT_VERSION for row in found):
        raise KgbuildError("A later release of kgbuild wrote this graph. Upgrade kgbuild.")
    return {row["id"]: row for row in found}


def _delete_notes(database: Database, keys: Iterable[str]) -> None:
    for batch in batched(({"id": key, "keep": []} for key in keys), 50):
        database.write(("clear_notes", "", batch), ("delete_notes", "", batch))
    database.write(("delete_patients", "", ()))


class _Merge:
    """What is left of the stored notes, concepts and facts at the end is no longer wanted."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._notes = stored_notes(database)
        concepts = database.read("read_concepts")
        self._concepts = {row["id"]: Concept(*row[:4]) for row in concepts}
        # The server finds a node by its own id without an index.
        self._elements = {row["id"]: row["element"] for row in concepts}
        self._facts = {key: head for keys, head, _ in database.stream("list_facts") for key in keys}
        self._seen_concepts: set[str] = set()
        # Not a set, whose millions of keys the garbage collector would walk again and again.
        self._seen_facts: dict[str, None] = {}
        self._merged = self._written = 0
        # Concepts of format version 1 lack their labels.
        self._old = any(row["version"] < rows.FORMAT_VERSION for row in self._notes.values())

    def add_concepts(self, concepts: Iterable[Concept]) -> None:
        nodes = defaultdict(list)
        for concept in sorted(set(concepts)):
            if concept.id not in self._seen_concepts:
                self._seen_concepts.add(concept.id)
                if self._concepts.pop(concept.id, None) != concept or self._old:
                    row = rows.concept_row(self._database.workspace, concept)
                    nodes[rows.concept_label(concept)].append(row)
        for label, own in nodes.items():
            for batch in batched(own, BATCH):
                self._elements.update(self._database.write(("merge_concepts", label, batch))[0][0])
            self._written += len(own)

    def _missing(self, facts: Iterable[Fact]) -> Iterator[tuple[Fact, str]]:
        for fact in facts:
            if (key := rows.fact_id(fact)) not in self._seen_facts:
                self._seen_facts[key] = None
                if not self._facts.pop(key, None):
                    yield fact, key

    def add_facts(self, facts: Iterable[Fact]) -> None:
        for missing in batched(self._missing(facts), _FACTS_AT_ONCE):
            edges = defaultdict(list)
            for each in missing:
                edges[rows.fact_type(each[0])].append(each)
            steps: list[Step] = [
                ("create_facts", kind, rows.fact_rows(some, self._elements))
                for kind, own in edges.items()
                for some in batched(own, BATCH)
            ]
            # A transaction for each small batch would cost more than its edges do.
            for some in batched(steps, 1 if len(missing) > BATCH else len(steps)):
                self._database.send(*some)
            self._written += len(missing)

    def _is_current(self, notes: Sequence[Predicted]) -> bool:
        """Links join a patient's notes, so they are all rewritten together."""
        stored = [self._notes.pop(self._database.key(each.note.note_id), None) for each in notes]
        same = all(
            row and row["digest"] == each.digest for row, each in zip(stored, notes, strict=True)
        )
        return same and sum(row["size"] for row in stored) == sum(map(rows.size, notes))

    def add_patients(self, patients: Sequence[Sequence[Predicted]]) -> None:
        database, graphs = self._database, [each.graph for notes in patients for each in notes]
        self.add_concepts(concept for graph in graphs for concept in graph.knowledge.concepts)
        self.add_facts(fact for graph in graphs for fact in graph.knowledge.facts)
        changed = [each for notes in patients if not self._is_current(notes) for each in notes]
        if changed:
            new = [rows.note_row(database.workspace, each) for each in changed]
            joins = defaultdict(list)
            for join in (join for each in changed for join in each.joins):
                ends = {"head": database.key(*join[:2]), "tail": database.key(*join[2:4])}
                joins[join.relation].append({**ends, "relation": join.relation})
            kept = [
                {
                    "id": row["note"]["kgbuild_id"],
                    "keep": [m["fields"]["kgbuild_id"] for m in row["mentions"]],
                }
                for row in new
            ]
            steps: list[Step] = [("create_joins", kind, own) for kind, own in joins.items()]
            database.send(("clear_notes", "", kept), ("create_notes", "", new), *steps)
        self._merged += len(graphs)
        self._written += len(changed)

    def finish(self) -> dict[str, int]:
        """Removes the rest, and counts."""
        self._database.wait()
        _delete_notes(self._database, self._notes)
        facts = ({"id": key, "head": head} for key, head in self._facts.items())
        self._database.write_batches("delete_facts", facts)
        self._database.write_batches("delete_concepts", self._concepts)
        return {
            "notes": self._merged,
            "concepts": len(self._seen_concepts),
            "facts": len(self._seen_facts),
            "written": self._written,
            "removed": len(self._notes) + len(self._facts) + len(self._concepts),
        }


def _batches(patients: Iterable[Sequence[Predicted]]) -> Iterator[list[Sequence[Predicted]]]:
    batch, mentions = [], 0
    for notes in patients:
        batch.append(notes)
        mentions += sum(1 + len(each.graph.mentions) for each in notes)
        if mentions >= _MENTIONS_AT_ONCE:
            yield batch
            batch, mentions = [], 0
    yield batch


def merge(
    database: Database,
    patients: Iterable[Sequence[Predicted]],
    primekg: Neighbourhoods | None = None,
) -> dict[str, int]:
    """With `primekg`, all of it, and not just the neighbourhoods in use."""
    database.create_schema()
    state = _Merge(database)
    if primekg:
        state.add_concepts(primekg.all_nodes())
        state.add_facts(primekg.all_facts())
    for batch in _batches(patients):
        state.add_patients(batch)
    return state.finish()


def forget(database: Database, patient_id: str, all_primekg: bool) -> int:
    """Removes a patient's notes, and the knowledge that was there only for them."""
    keys = [key for key, row in stored_notes(database).items() if row["patient_id"] == patient_id]
    _delete_notes(database, keys)
    used = {row["id"] for row in database.read("list_in_use")}
    facts = [
        {"id": key, "head": head}
        for keys, head, source in database.stream("list_facts")
        if not (all_primekg and source == CURATED and "#" in head)
        for key in keys
        if key not in used
    ]
    database.write_batches("delete_facts", facts)
    database.write_batches("delete_concepts", [row["id"] for row in database.read("list_unused")])
    return len(keys)
