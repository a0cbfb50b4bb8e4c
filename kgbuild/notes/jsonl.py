"""Notes as JSON Lines, in and out."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name
from kgbuild.json_lines import parsed_lines
from kgbuild.notes.checks import check_quote
from kgbuild.options import ReadingOptions
from kgbuild.records import (
    FLAGS,
    RELATION_TO,
    Attribute,
    Event,
    GoldConcept,
    Link,
    LinkedNote,
    Mention,
    Note,
    Pair,
    Prediction,
    Span,
    Tie,
)
from kgbuild.temporal.pairs import asked_pairs

# What a reader gives: the place that a note came from, and the note or what is wrong with it.
Read = tuple[str, Note | KgbuildError]
PLACED = (*RELATION_TO.values(), "earliest", "latest", "earliest_basis", "latest_basis")


class _Model(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Mention(_Model):
    id: str | None = None
    start: int
    end: int
    kind: Literal["event", "time"] | None = None
    type: str | None = None
    text: str | None = None
    parts: tuple[tuple[int, int], ...] = ()
    attributes: dict[str, str] | None = None


class _Link(_Model):
    source: str | None = None
    target: str | None = None
    relation: str | None = None


class _Pair(_Model):
    source: str
    target: str


class Row(_Model):
    text: str
    note_id: str | None = None
    patient_id: str | None = None
    date: str | None = None
    admitted: str | None = None
    discharged: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    mentions: list[_Mention] | None = None
    links: list[_Link] | None = None
    pairs: list[_Pair] | None = None
    gold_concepts: tuple[GoldConcept, ...] = ()


def note_of(row: Row, line: str, default_id: str) -> Read:
    note_id = row.note_id or default_id
    place = f"{line} (note {note_id[:200]})"
    mentions, attributes = [], []
    for i, m in enumerate(row.mentions or ()):
        mention = Mention(
            m.id or f"m{i}", m.start, m.end, m.kind or "event", m.type or None, m.parts
        )
        try:
            if m.text is not None:
                check_quote(mention, m.text, row.text, place)
        except KgbuildError as error:
            return place, error
        mentions.append(mention)
        attributes += [Attribute(mention.id, *each) for each in (m.attributes or {}).items()]
    return place, Note(
        note_id,
        row.patient_id or note_id,
        row.text,
        row.date,
        tuple(mentions),
        tuple(Link(x.source or "", x.target or "", x.relation or "") for x in row.links or ()),
        tuple(Pair(pair.source, pair.target) for pair in row.pairs or ()),
        row.gold_concepts,
        row.mentions is not None,
        tuple(attributes),
        row.admitted,
        row.discharged,
        row.date_order,
    )


def read(path: Path, options: ReadingOptions) -> Iterator[Read]:
    for number, row in parsed_lines(path, Row):
        line = f"{path}, line {number}"
        if isinstance(row, KgbuildError):
            yield line, row
        else:
            yield note_of(row, line, f"{plain_name(path).stem}-{number}")


def attributes_by_mention(note: Note) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for mention, name, value in note.attributes:
        found.setdefault(mention, {})[name] = value
    return found


def _days(tie: Tie | None, span: Span | None) -> dict[str, Any]:
    """For what the text places only against an anchor that has no date, and for a duration."""
    if tie and not (tie.to or tie.anchor):
        return {"duration": {"min_days": tie.low, "max_days": tie.high}}
    if not tie or not span:
        return {}
    anchor = {"mention": span.origin[1:]} if span.origin[0] == "#" else {"anchor": span.origin}
    return {"offset": {**anchor, "min_days": span.low, "max_days": span.high}}


def to_json(
    linked: LinkedNote, prediction: Prediction | None, events: Mapping[tuple[str, str], Event]
) -> dict[str, Any]:
    """`events` are those of the note's patient, by note and mention."""
    note, ties = linked.note, {tie.mention: tie for tie in linked.ties}
    mentions, attributes = [], attributes_by_mention(note)
    for mention, grounding in zip(note.mentions, linked.groundings, strict=True):
        best = grounding.candidates[0] if grounding.candidates else None
        event = events[note.note_id, mention.id]
        mentions.append(
            {
                **{key: value for key, value in mention._asdict().items() if value != ()},
                **({"attributes": attributes[mention.id]} if mention.id in attributes else {}),
                "text": event.text,
                "cui": best and best.cui,
                "concept": best and best.name,
                "score": best and best.score,
                "nodes": [node.node_index for node in grounding.nodes],
                "candidates": [candidate._asdict() for candidate in grounding.candidates],
                **{name: getattr(event.context, name) for name in (*FLAGS, "section")},
                **{name: getattr(event, name) for name in (*PLACED, "moment")},
                **_days(ties.get(mention.id), event.offset),
            }
        )
    optional = {
        **{name: getattr(note, name) for name in ("admitted", "discharged", "date_order")},
        "gold_concepts": [gold._asdict() for gold in note.gold_concepts],
    }
    return {
        "format_version": 1,
        "note_id": note.note_id,
        "patient_id": note.patient_id,
        "date": note.date,
        "text": note.text,
        "mentions": mentions,
        "links": [{"source": s, "target": t, "relation": r} for s, t, r, _ in note.links],
        "pairs": [
            pair._asdict() for pair in (prediction.pairs if prediction else asked_pairs(note))
        ],
        "timeline": [link._asdict() for link in (prediction.timeline if prediction else ())],
        **{name: value for name, value in optional.items() if value},
    }
