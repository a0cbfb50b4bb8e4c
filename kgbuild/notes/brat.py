"""brat standoff: NAME.txt, with its annotations in NAME.ann."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from kgbuild import limits
from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name, reading
from kgbuild.notes.checks import check_quote
from kgbuild.notes.jsonl import Read
from kgbuild.options import ReadingOptions
from kgbuild.records import Attribute, Link, Mention, Note
from kgbuild.temporal.labels import is_temporal

# brat needs a type on every span, so these stand for none. A time of another type is marked.
_UNTYPED, _MARK = {"event": "Untyped_event", "time": "Untyped_time"}, "kind"
# Says that a relation of a corpus's own is temporal.
_OWN_LABEL = "TLINK_"
_TIME_TYPES = {"date", "time", "duration", "timex3", "untyped_time"}


def partner(path: Path, suffix: str) -> Path:
    plain = path.with_name(plain_name(path).with_suffix(suffix).name)
    zipped = plain.with_name(plain.name + ".gz")
    return zipped if zipped.exists() and not plain.exists() else plain


class _Annotations:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: dict[str, Mention] = {}
        self.triggers: dict[str, str] = {}
        self.links: list[Link] = []
        self.attributes: list[Attribute] = []
        self.sets: list[tuple[str, list[str]]] = []

    def add(self, line: str, place: str) -> None:
        name, body, *quoted = line.split("\t", 2)
        label, *rest = body.split()
        if name in self.spans or name in self.triggers:
            raise KgbuildError(f"{place}: the id {name} is used twice. Rename one.")
        if name[0] == "T":
            parts = tuple(tuple(map(int, part.split())) for part in " ".join(rest).split(";"))
            start, end = min(start for start, _ in parts), max(end for _, end in parts)
            kind = "time" if label.lower() in _TIME_TYPES else "event"
            own = None if label in _UNTYPED.values() else label
            self.spans[name] = Mention(name, start, end, kind, own, parts if parts[1:] else ())
            check_quote(self.spans[name], quoted[0], self.text, place)
        elif name[0] == "E":
            _, self.triggers[name] = label.split(":")
        elif name[0] == "R" and (is_temporal(label) or label.startswith(_OWN_LABEL)):
            source, target = (end.partition(":")[2] for end in [*sorted(rest), "", ""][:2])
            self.links.append(Link(source, target, label.removeprefix(_OWN_LABEL)))
        elif name[0] in "AM":
            self.attributes.append(Attribute(rest[0], label.lower(), " ".join(rest[1:]) or "true"))
        elif name[0] == "*" and is_temporal(label):
            self.sets.append((label, rest))
        elif name[0] not in "R*N#":
            raise ValueError(name[0])

    def resolve(self, path: Path, note: Note) -> Note:
        mentions = {}
        for event, trigger in self.triggers.items():
            if trigger not in self.spans:
                raise KgbuildError(f"{path}: {event} has no span {trigger}. Add or remove it.")
            mentions[event] = self.spans[trigger]._replace(id=event)
        # Beside events, a bare span is a modifier, unless it is a time. Links must have no say in
        # this, or predictions would depend on the gold.
        owners = {trigger: event for event, trigger in self.triggers.items()}
        for name, span in self.spans.items():
            if not owners or (span.kind == "time" and name not in owners):
                mentions[name] = span
        links = [Link(owners.get(a, a), owners.get(b, b), label) for a, b, label, _ in self.links]
        for label, ids in self.sets:
            members = [owners.get(member, member) for member in ids]
            known = sorted(mentions.keys() & members, key=lambda m: (*mentions[m][1:3], m))
            links += [Link(source, target, label) for source, target in pairwise(known)]
            links += [Link(member, "", label) for member in members if member not in mentions]
        attributes = []
        for target, name, value in self.attributes:
            target = owners.get(target, target)
            if name == _MARK and value in _UNTYPED and target in mentions:
                mentions[target] = mentions[target]._replace(kind=value)
            else:
                attributes.append(Attribute(target, name, value))
        return note._replace(
            mentions=tuple(mentions.values()), links=tuple(links), attributes=tuple(attributes)
        )


def read(path: Path, options: ReadingOptions) -> Iterator[Read]:
    name = plain_name(path)
    annotated = name.suffix.lower() == ".ann"
    with reading(partner(path, ".txt") if annotated else path) as stream:
        note = Note(name.stem, name.stem, limits.whole(stream, path))
    standoff = path if annotated else partner(path, ".ann")
    if not standoff.exists():
        yield str(path), note._replace(annotated=False)
        return
    annotations = _Annotations(note.text)
    with reading(standoff) as stream:
        for number, line in enumerate(limits.lines(stream, standoff), 1):
            place = f"{standoff}, line {number}"
            limits.check(len(annotations.spans), limits.MENTIONS, "mentions in one note", place)
            try:
                if line.strip():
                    annotations.add(line, place)
            except (ValueError, IndexError):
                raise KgbuildError(
                    f"{place}: not a brat annotation, such as `T1<tab>Type 0 5<tab>Fever`. "
                    "Correct or remove the line."
                ) from None
    yield str(standoff), annotations.resolve(standoff, note)


def mention_id(mention: Mention, number: int, name: str) -> str:
    return f"T{number}"


def _word(text: str) -> str:
    return re.sub(r"[\s:;]", "_", text)


def write(folder: Path, name: str, note: Note) -> None:
    lines, attributes = [], list(note.attributes)
    for mention in note.mentions:
        label = _word(mention.type or _UNTYPED[mention.kind])
        spans = ";".join(f"{a} {b}" for a, b in mention.parts or [mention[1:3]])
        words = re.sub(r"\s", " ", mention.words(note.text))
        lines.append(f"{mention.id}\t{label} {spans}\t{words}")
        if (label.lower() in _TIME_TYPES) != (mention.kind == "time"):
            attributes.append(Attribute(mention.id, _MARK, mention.kind))
    for number, (target, key, value) in enumerate(attributes, 1):
        lines.append(f"A{number}\t{_word(key)} {target} {' '.join(value.split())}")
    for number, (source, target, label, _) in enumerate(note.links, 1):
        own = label if is_temporal(label) else _OWN_LABEL + _word(label)
        lines.append(f"R{number}\t{own} Arg1:{source} Arg2:{target}")
    (folder / f"{name}.txt").write_bytes(note.text.encode())
    (folder / f"{name}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
