"""brat standoff: NAME.txt, with its annotations in NAME.ann."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name, reading
from kgbuild.notes.checks import check_quote
from kgbuild.records import Link, Mention, Note
from kgbuild.temporal.labels import is_temporal

_TIME_TYPES = {"date", "time", "duration", "timex3"}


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
            self.spans[name] = Mention(name, start, end, kind, label, parts if parts[1:] else ())
            check_quote(self.spans[name], quoted[0], self.text, place)
        elif name[0] == "E":
            _, self.triggers[name] = label.split(":")
        elif name[0] == "R" and is_temporal(label):
            source, target = (end.partition(":")[2] for end in [*sorted(rest), "", ""][:2])
            self.links.append(Link(source, target, label))
        elif name[0] == "*" and is_temporal(label):
            self.sets.append((label, rest))
        elif name[0] not in "R*AMN#":
            raise ValueError(name[0])

    def resolve(self, path: Path) -> tuple[tuple[Mention, ...], tuple[Link, ...]]:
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
        return tuple(mentions.values()), tuple(links)


def read(path: Path) -> Iterator[tuple[str, Note]]:
    name = plain_name(path)
    with reading(path if name.suffix.lower() == ".txt" else partner(path, ".txt")) as stream:
        note = Note(name.stem, name.stem, stream.read())
    standoff = path if name.suffix.lower() == ".ann" else partner(path, ".ann")
    if not standoff.exists():
        yield str(path), note._replace(annotated=False)
        return
    annotations = _Annotations(note.text)
    with reading(standoff) as stream:
        for number, line in enumerate(stream, 1):
            place = f"{standoff}, line {number}"
            try:
                if line.strip():
                    annotations.add(line, place)
            except (ValueError, IndexError):
                raise KgbuildError(
                    f"{place}: not a brat annotation, such as `T1<tab>Type 0 5<tab>Fever`. "
                    "Correct or remove the line."
                ) from None
    mentions, links = annotations.resolve(standoff)
    yield str(standoff), note._replace(mentions=mentions, links=links)
