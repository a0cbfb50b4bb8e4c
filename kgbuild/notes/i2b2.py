"""i2b2 2012's XML. The real files are not all well formed, and their scorer reads them as lines."""

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from kgbuild import markup
from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name
from kgbuild.notes.checks import check_quote
from kgbuild.notes.jsonl import attributes_by_mention
from kgbuild.records import ADMISSION, DISCHARGE, RELATION_TO, Attribute, Link, Mention, Note
from kgbuild.temporal.labels import DOCUMENT_LABELS, fold, inverse, spelled

ROOT = "ClinicalNarrativeTemporalAnnotation"
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_OPEN, _CLOSE, _SPLIT = "<![CDATA[", "]]>", "]]]]><![CDATA[>"
# For each tag: the kind of mention, and its attributes in the order that the scorer needs.
_TAGS = {
    "EVENT": ("event", ("modality", "polarity", "type")),
    "TIMEX3": ("time", ("type", "val", "mod")),
}


def _text_and_root(content: str, path: Path) -> tuple[str, Any]:
    """Offsets index the CDATA as it stands, and a parser would change its line ends."""
    head, opened, rest = content.partition(_OPEN)
    text, closed, tail = rest.rpartition(_CLOSE)
    if not (opened and closed):
        root = markup.parse(_BARE_AMPERSAND.sub("&amp;", content), path)
        return root.findtext("TEXT", ""), root
    frame = head + "\n" * text.count("\n") + _BARE_AMPERSAND.sub("&amp;", tail)
    return text.replace(_SPLIT, _CLOSE), markup.parse(frame, path)


def _fits(mention: Mention, quoted: str, text: str) -> bool:
    """The CDATA holds a literal `&apos;` where the attribute has been unescaped."""
    return html.unescape(mention.words(text)).split() == html.unescape(quoted).split()


def _mention(tag: Any, kind: str, path: Path) -> Mention:
    try:
        return Mention(
            tag.attrib["id"],
            int(tag.get("start")),
            int(tag.get("end")),
            kind,
            tag.get("type") or None,
        )
    except (KeyError, TypeError, ValueError):
        raise KgbuildError(
            f"{path}, line {tag.sourceline}: a {tag.tag} needs an id, a start and an end."
        ) from None


def _to_sections(
    links: list[Link], sections: Mapping[str, str], events: set[str]
) -> Iterator[Attribute]:
    """An event's link to the admission or discharge date is its relation to that."""
    for source, target, relation, _ in links:
        if source in sections:
            source, target, relation = target, source, inverse(relation)
        label = spelled(relation) if spelled(relation) in DOCUMENT_LABELS else fold(relation)
        if target in sections and source in events and label:
            yield Attribute(source, RELATION_TO[sections[target]], label)


def read(path: Path, content: str) -> Note:
    text, root = _text_and_root(content, path)
    tagged = [(_mention(tag, _TAGS[tag.tag][0], path), tag) for tag in root.iter(*_TAGS)]
    if not all(_fits(mention, tag.get("text", ""), text) for mention, tag in tagged):
        text = text.replace("\r\n", "\n")  # Saved on Windows after it was annotated.
    mentions, attributes = [mention for mention, _ in tagged], []
    for mention, tag in tagged:
        if "text" in tag.attrib and not _fits(mention, tag.get("text"), text):
            check_quote(mention, tag.get("text"), text, str(path))
        attributes += [
            Attribute(mention.id, n, tag.get(n, "")) for n in _TAGS[tag.tag][1] if n != "type"
        ]
    times = {mention[1:3]: mention.id for mention in mentions if mention.kind == "time"}
    aliases, dates = {}, {}
    for tag in root.iter("SECTIME"):
        section, mention = tag.get("type", "").lower(), _mention(tag, "time", path)
        if section in (ADMISSION, DISCHARGE):
            dates[section] = "".join(re.findall(r"^\d{4}-\d\d-\d\d", tag.get("dvalue", ""))) or None
            if mention.start >= mention.end:
                continue
            if mention[1:3] not in times:
                mentions.append(mention._replace(type="DATE"))
            aliases[section] = aliases[mention.id.lower()] = times.get(mention[1:3], mention.id)
    links = []
    for tag in root.iter("TLINK"):
        source, target = (
            aliases.get(tag.get(end, "").lower(), tag.get(end, "")) for end in ("fromID", "toID")
        )
        links.append(Link(source, target, tag.get("type", "")))
    sections = {aliases[name]: name for name in (ADMISSION, DISCHARGE) if name in aliases}
    events = {mention.id for mention in mentions if mention.kind == "event"}
    attributes += {a[:2]: a for a in _to_sections(links[::-1], sections, events)}.values()
    name = plain_name(path).stem
    note = Note(name, name, text, dates.get(DISCHARGE), tuple(mentions), tuple(links))
    return note._replace(
        attributes=tuple(attributes), admitted=dates.get(ADMISSION), discharged=dates.get(DISCHARGE)
    )


def mention_id(mention: Mention, number: int, name: str) -> str:
    return f"{'T' if mention.kind == 'time' else 'E'}{number}"


def _tag(name: str, /, **fields: object) -> str:
    values = (
        escape(re.sub(r"\s", " ", "" if value is None else str(value)), {'"': "&quot;"})
        for value in fields.values()
    )
    listed = " ".join(f'{key}="{value}"' for key, value in zip(fields, values, strict=True))
    return f"<{name} {listed} />"


def _section_times(note: Note, attributes: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    for number, (section, date) in enumerate(
        ((ADMISSION, note.admitted), (DISCHARGE, note.discharged))
    ):
        own = (
            m
            for m in note.mentions
            if date and attributes.get(m.id, {}).get("val", "")[:10] == date[:10]
        )
        if date and (mention := next(own, None)):
            words = note.text[mention.start : mention.end]
            span = {"start": mention.start, "end": mention.end, "text": words}
            yield _tag("SECTIME", id=f"S{number}", **span, type=section.upper(), dvalue=date[:10])


def write(folder: Path, name: str, note: Note) -> None:
    attributes, tags = attributes_by_mention(note), []
    words = {mention.id: note.text[mention.start : mention.end] for mention in note.mentions}
    for tag, (kind, names) in _TAGS.items():
        for m in (mention for mention in note.mentions if mention.kind == kind):
            own = {**attributes.get(m.id, {}), "type": m.type}
            tags.append(
                _tag(
                    tag,
                    id=m.id,
                    start=m.start,
                    end=m.end,
                    text=words[m.id],
                    **{n: own.get(n) for n in names},
                )
            )
    for n, (a, b, label, _) in enumerate(note.links):
        tags.append(
            _tag(
                "TLINK",
                id=f"TL{n}",
                fromID=a,
                fromText=words[a],
                toID=b,
                toText=words[b],
                type=label,
            )
        )
    lines = [
        '<?xml version="1.0" encoding="UTF-8" ?>',
        f"<{ROOT}>",
        f"<TEXT>{_OPEN}{note.text.replace(_CLOSE, _SPLIT)}{_CLOSE}</TEXT>",
        *("<TAGS>", *tags, *_section_times(note, attributes), "</TAGS>"),
        f"</{ROOT}>\n",
    ]
    (folder / f"{name}.xml").write_bytes(markup.NOT_XML.sub(" ", "\n".join(lines)).encode())
