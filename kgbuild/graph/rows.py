"""The merged graph as the rows that Neo4j is sent. Labels and types come from closed lists."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from xxhash import xxh3_64_hexdigest

from kgbuild import files
from kgbuild.graph.merged import Predicted
from kgbuild.knowledge.relations import CAPS
from kgbuild.records import (
    FLAGS,
    GENERATED_RELATIONS,
    PATIENT,
    PLACEMENT,
    SAME_AS,
    STAGES,
    Concept,
    Event,
    Fact,
    Mention,
    NoteGraph,
    is_cui,
)
from kgbuild.temporal.labels import fold
from kgbuild.temporal.pairs import positions

FORMAT_VERSION = 2
_TYPES = {
    relation: relation.upper().replace("-", "_").replace(" ", "_")
    for relation in (*CAPS, *GENERATED_RELATIONS, SAME_AS)
}
_LABELS = {
    **dict.fromkeys(("disorder", "disease", "effect/phenotype"), "Disorder"),
    **dict.fromkeys(("protein", "gene/protein"), "Protein"),
    **{kind: kind.title() for kind in ("drug", "procedure", "anatomy", "term")},
}
MENTION_KEYS = (
    *(*Mention._fields, *FLAGS, *PLACEMENT, "earliest", "latest"),
    *("kgbuild_id", "name", "text", "position", "note_id", "patient_id", "workspace"),
)
_FACT_TEXT = "\x1f".join(["%s"] * len(Fact._fields))
_INDEXED = 1000  # An index refuses a key of some thousands of bytes.


def key(workspace: str, *ids: str) -> str:
    """Hashed, since a user's id may be longer than an index allows."""
    return files.digest(workspace, *ids)


def view_key(workspace: str) -> str:
    return f"view_{workspace}"


def fact_id(fact: Fact) -> str:
    return xxh3_64_hexdigest((_FACT_TEXT % fact).encode())


def fact_type(fact: Fact) -> str:
    return _TYPES.get(fact.relation, _TYPES["related_to"])


def fact_rows(facts: Iterable[tuple[Fact, str]], elements: Mapping[str, str]) -> list[Any]:
    """What many facts share is sent once. `edges` is flat: head, tail, id, head, tail, id."""
    alike: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for fact, identifier in facts:
        alike[fact.relation, *fact[3:]] += elements[fact.head], elements[fact.tail], identifier
    names = "relation", *Fact._fields[3:]
    return [
        {**dict(zip(names, shared, strict=True)), "edges": own} for shared, own in alike.items()
    ]


def concept_label(concept: Concept) -> str:
    return _LABELS.get(concept.type, "Other")


def concept_row(workspace: str, concept: Concept) -> dict[str, Any]:
    return {
        "kgbuild_id": concept.id,
        "name": concept.name[:_INDEXED],
        "type": concept.type,
        "node_index": concept.node_index,
        "cui": concept.id if is_cui(concept.id) else None,
        view_key(workspace): [concept.name, concept.type],
    }


def size(note: Predicted) -> int:
    """How many edges it has."""
    graph = note.graph
    links = sum(len(getattr(graph, stage)) for stage in STAGES) + len(note.joins)
    return 1 + len(graph.mentions) + sum(map(len, graph.anchors)) + links


def _placed(event: Event) -> dict[str, Any]:
    dates = {"earliest": event.earliest, "latest": event.latest}
    return {
        "name": event.text,
        "text": event.text,
        **dict(zip(FLAGS, event.context, strict=False)),
        **{name: getattr(event, name) for name in PLACEMENT},
        **{name: date and datetime.date.fromisoformat(date) for name, date in dates.items()},
    }


def _links(graph: NoteGraph) -> Iterator[list[Any]]:
    place = positions(graph.mentions)
    for stage in STAGES:
        for position, (head, tail, relation, probability) in enumerate(getattr(graph, stage)):
            kind = fold(relation) or "RELATED" if stage == "timeline" else stage.upper()
            fields = {"relation": relation, "probability": probability, "position": position}
            yield [place[head], place[tail], kind, {"source": PATIENT, "stage": stage, **fields}]


def note_row(workspace: str, predicted: Predicted) -> dict[str, Any]:
    note, graph = predicted.note, predicted.graph
    owner = {"patient_id": note.patient_id, "workspace": workspace}
    mentions = [
        {
            "anchors": anchors,
            "fields": {
                **mention._asdict(),
                **_placed(event),
                **owner,
                "kgbuild_id": key(workspace, note.note_id, mention.id),
                "note_id": note.note_id,
                "position": position,
                "parts": [offset for part in mention.parts for offset in part] or None,
            },
        }
        for position, (mention, anchors, event) in enumerate(
            zip(graph.mentions, graph.anchors, predicted.events, strict=True)
        )
    ]
    fields = {
        "kgbuild_id": key(workspace, note.note_id),
        "name": note.note_id,
        "note_id": note.note_id,
        "date": note.date,
        "digest": predicted.digest,
        "format_version": FORMAT_VERSION,
        "facts": [fact_id(fact) for fact in graph.knowledge.facts],
    }
    patient = {**owner, "kgbuild_id": key(workspace, note.patient_id), "name": note.patient_id}
    patient["patient_id"] = note.patient_id[:_INDEXED]
    return {
        "patient": patient,
        "note": {**fields, **owner},
        "mentions": mentions,
        "links": list(_links(graph)),
    }
