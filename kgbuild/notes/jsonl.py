"""Notes as JSON Lines, in and out."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from kgbuild.files import plain_name
from kgbuild.json_lines import read_lines
from kgbuild.notes.checks import check_quote
from kgbuild.records import GoldConcept, Link, LinkedNote, Mention, Note, Pair, Prediction


def _iso_date(value: str) -> str:
    try:
        moment = datetime.datetime.fromisoformat(value) if value else None
    except ValueError:
        raise ValueError("write the date as YYYY-MM-DD") from None
    return moment.isoformat().removesuffix("T00:00:00") if moment else ""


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


class _Link(_Model):
    source: str | None = None
    target: str | None = None
    relation: str | None = None


class _Pair(_Model):
    source: str
    target: str


class _Note(_Model):
    text: str
    note_id: str | None = None
    patient_id: str | None = None
    date: Annotated[str, AfterValidator(_iso_date)] | None = None
    mentions: list[_Mention] | None = None
    links: list[_Link] | None = None
    pairs: list[_Pair] | None = None
    gold_concepts: tuple[GoldConcept, ...] = ()


def read(path: Path) -> Iterator[tuple[str, Note]]:
    for number, row in read_lines(path, _Note):
        note_id = row.note_id or f"{plain_name(path).stem}-{number}"
        place = f"{path}, line {number} (note {note_id})"
        mentions = []
        for i, m in enumerate(row.mentions or ()):
            mention = Mention(m.id or f"m{i}", m.start, m.end, m.kind or "event", m.type, m.parts)
            if m.text is not None:
                check_quote(mention, m.text, row.text, place)
            mentions.append(mention)
        note = Note(
            note_id,
            row.patient_id or note_id,
            row.text,
            row.date or None,
            tuple(mentions),
            tuple(Link(x.source or "", x.target or "", x.relation or "") for x in row.links or ()),
            tuple(Pair(pair.source, pair.target) for pair in row.pairs or ()),
            row.gold_concepts,
            annotated=row.mentions is not None,
        )
        yield place, note


# Part of the format, but no stage works them out: null says "unknown", where false would mislead.
_UNKNOWN = dict.fromkeys(
    ("negated", "uncertain", "hypothetical", "family", "doc_time_rel", "earliest", "latest")
)


def to_json(
    linked: LinkedNote, asked: tuple[Pair, ...], prediction: Prediction | None
) -> dict[str, Any]:
    note = linked.note
    mentions = []
    for mention, grounding in zip(note.mentions, linked.groundings, strict=True):
        best = grounding.candidates[0] if grounding.candidates else None
        mentions.append(
            {
                **{key: value for key, value in mention._asdict().items() if value != ()},
                "text": mention.words(note.text),
                "cui": best and best.cui,
                "concept": best and best.name,
                "score": best and best.score,
                "nodes": [node.node_index for node in grounding.nodes],
                "candidates": [candidate._asdict() for candidate in grounding.candidates],
                **_UNKNOWN,
            }
        )
    row = {
        "format_version": 1,
        "note_id": note.note_id,
        "patient_id": note.patient_id,
        "date": note.date,
        "text": note.text,
        "mentions": mentions,
        "links": [{"source": s, "target": t, "relation": r} for s, t, r, _ in note.links],
        "pairs": [pair._asdict() for pair in (prediction.pairs if prediction else asked)],
        "timeline": [link._asdict() for link in (prediction.timeline if prediction else ())],
    }
    if note.gold_concepts:
        row["gold_concepts"] = [gold._asdict() for gold in note.gold_concepts]
    return row
