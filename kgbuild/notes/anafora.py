"""Anafora, as THYME uses it: DOC/DOC is the text, and DOC/DOC.*.xml its annotations."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from kgbuild import limits, markup
from kgbuild.errors import KgbuildError
from kgbuild.files import reading
from kgbuild.mentions.dates import find_dates, iso
from kgbuild.notes.jsonl import attributes_by_mention
from kgbuild.records import Attribute, Link, Mention, Note
from kgbuild.temporal.labels import BEFORE_OVERLAP, OVERLAP

ROOT = "data"
GOLD = ".Temporal-Relation.gold.completed.xml"
_TIMES = ("TIMEX3", "DOCTIME", "SECTIONTIME")
_TYPE = {"event": "Type", "time": "Class"}
_PROPERTIES = {
    "doc_time_rel": "DocTimeRel",
    "polarity": "Polarity",
    "modality": "ContextualModality",
}
_NAMES = {own.lower(): name for name, own in _PROPERTIES.items()}
_THYME_BOTH = "BEFORE/OVERLAP"
# E3C says whether an event contains the note's time or lies within it.
_VALUES = {_THYME_BOTH: BEFORE_OVERLAP, "CONTAINS": OVERLAP, "IS-CONTAINED": OVERLAP, "N/A": ""}


def properties_of(mention: str, properties: Mapping[str, str]) -> Iterator[Attribute]:
    for name, value in properties.items():
        yield Attribute(mention, _NAMES.get(name.lower(), name), _VALUES.get(value, value))


def text_file(path: Path) -> Path | None:
    names = [path.parent.name] if path.name.startswith(f"{path.parent.name}.") else []
    places = (
        path.with_name(n + end)
        for n in (*names, path.name.partition(".")[0])
        for end in ("", ".txt")
    )
    return next((place for place in places if place.is_file() and place != path), None)


def _properties(element: Any) -> dict[str, str]:
    return {each.tag: (each.text or "").strip() for each in element.iterfind("properties/*")}


def _mention(entity: Any, properties: dict[str, str], path: Path) -> Mention:
    layer = entity.findtext("type", "").strip()
    kind = "time" if layer in _TIMES else "event"
    try:
        spans = (part.split(",") for part in entity.findtext("span", "").split(";"))
        parts = tuple((int(start), int(end)) for start, end in spans)
    except ValueError:
        raise KgbuildError(f"{path}, line {entity.sourceline}: a span must be start,end.") from None
    own = properties.pop(_TYPE[kind], "").removeprefix("N/A") or (
        layer if layer in _TIMES[1:] else None
    )
    start, end = min(start for start, _ in parts), max(end for _, end in parts)
    return Mention(
        entity.findtext("id", "").strip(), start, end, kind, own, parts if parts[1:] else ()
    )


def read(path: Path, root: Any, order: str | None) -> Note:
    if not (source := text_file(path)):
        raise KgbuildError(f"{path}: its text, {path.name.partition('.')[0]}, is not beside it.")
    with reading(source) as stream:
        text = limits.whole(stream, source)
    mentions, links, attributes = [], [], list[Attribute]()
    for entity in root.iterfind("annotations/entity"):
        if entity.findtext("type", "").strip() in ("EVENT", *_TIMES):
            mentions.append(_mention(entity, properties := _properties(entity), path))
            attributes += properties_of(mentions[-1].id, properties)
    for relation in root.iterfind("annotations/relation"):
        if relation.findtext("type", "").strip() == "TLINK":
            own = _properties(relation)
            links.append(Link(own.get("Source", ""), own.get("Target", ""), own.get("Type", "")))
    written = (m.words(text) for m in mentions if m.type == "DOCTIME")
    days = (
        d.days[0]
        for words in written
        for d in find_dates(words, order)
        if d.days and d.days[0] == d.days[1]
    )
    name = source.name.removesuffix(".txt")
    # THYME's names begin with the patient's number.
    patient = thyme[1] if (thyme := re.match(r"(ID\d+)_(?:clinic|path)_", name)) else name
    note = Note(name, patient, text, iso(next(days, None)), tuple(mentions), tuple(links))
    return note._replace(attributes=tuple(attributes))


def mention_id(mention: Mention, number: int, name: str) -> str:
    return f"{number}@e@{name}@gold"


def _add(parent: Any, tag: str, fields: Mapping[str, str | None]) -> Any:
    element = etree.SubElement(parent, tag)
    for name, value in fields.items():
        if value:
            child = etree.SubElement(element, re.sub(r"^(?![A-Za-z])|\W", "_", name, flags=re.A))
            child.text = markup.NOT_XML.sub(" ", value)
    return element


def write(folder: Path, name: str, note: Note) -> None:
    root, attributes = etree.Element(ROOT), attributes_by_mention(note)
    _add(root, "info", {"progress": "completed"})
    annotations = etree.SubElement(root, "annotations")
    for m in note.mentions:
        layer = "EVENT" if m.kind == "event" else m.type if m.type in _TIMES[1:] else _TIMES[0]
        span = ";".join(f"{start},{end}" for start, end in m.parts or [m[1:3]])
        entity = _add(
            annotations,
            "entity",
            {"id": m.id, "span": span, "type": layer, "parentsType": "TemporalEntities"},
        )
        own = {
            _PROPERTIES.get(key, key): _THYME_BOTH if value == BEFORE_OVERLAP else value
            for key, value in attributes.get(m.id, {}).items()
        }
        _add(
            entity,
            "properties",
            {**own, _TYPE[m.kind]: None if m.type == layer in _TIMES[1:] else m.type},
        )
    for number, (source, target, label, _) in enumerate(note.links, 1):
        fields = {
            "id": f"{number}@r@{name}@gold",
            "type": "TLINK",
            "parentsType": "TemporalRelations",
        }
        _add(
            _add(annotations, "relation", fields),
            "properties",
            {"Source": source, "Type": label, "Target": target},
        )
    (folder / name).mkdir()
    (folder / name / name).write_bytes(note.text.encode())
    (folder / name / f"{name}{GOLD}").write_bytes(
        etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    )
