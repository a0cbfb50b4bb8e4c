"""Exports with a file for each note. A manifest holds the ids and dates that the format cannot."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from kgbuild import files
from kgbuild.notes import anafora, brat, i2b2
from kgbuild.records import Note

WRITERS = {"brat": brat, "i2b2": i2b2, "anafora": anafora}
_KIND = "set of notes"
_HELD = ("note_id", "patient_id", "date", "admitted", "discharged", "date_order")
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.I)  # On Windows.


def file_name(identifier: str, taken: set[str]) -> str:
    """The id itself where that is safe on any system, and no other file has it in any case."""
    name = re.sub(r"[^A-Za-z0-9_-]|^-", "_", identifier)[:60]
    if name != identifier or name.lower() in taken or _RESERVED.fullmatch(name):
        name = f"{name}-{files.digest(identifier)[:12]}"
    taken.add(name.lower())
    return name


def _renamed(note: Note, ids: dict[str, str]) -> Note:
    def new(old: str) -> str:
        return ids.get(old, old)

    return note._replace(
        mentions=tuple(mention._replace(id=new(mention.id)) for mention in note.mentions),
        links=tuple(
            link._replace(source=new(link.source), target=new(link.target)) for link in note.links
        ),
        attributes=tuple(each._replace(mention=new(each.mention)) for each in note.attributes),
    )


def write(path: Path, format: str, notes: Iterable[Note]) -> int:
    module: Any = WRITERS[format]
    held, taken = {}, {"manifest"}
    with files.new_folder(path, _KIND) as folder:
        for note in notes:
            name = file_name(note.note_id, taken)
            ids = {
                m.id: module.mention_id(m, number, name)
                for number, m in enumerate(note.mentions, 1)
            }
            module.write(folder, name, _renamed(note, ids))
            own = {key: getattr(note, key) for key in _HELD}
            held[name] = {**own, "mentions": {new: old for old, new in ids.items()}}
        files.write_manifest(folder, _KIND, {"notes": held})
    return len(held)


@lru_cache(maxsize=2)
def _held(folder: Path, stamp: int) -> dict[str, Any]:
    # Another program's manifest, in whatever form, is none of our business.
    if f'"kind": "{_KIND}"'.encode() not in (folder / files.MANIFEST).read_bytes()[:100]:
        return {}
    return dict(files.read_manifest(folder, _KIND, "export")["notes"])


def as_exported(note: Note, path: Path) -> Note:
    """The note in `path` with its ids and dates back, if kgbuild wrote its folder."""
    path = path.absolute()
    for manifest in (folder / files.MANIFEST for folder in path.parents[:2]):
        held = _held(manifest.parent, manifest.stat().st_mtime_ns) if manifest.is_file() else {}
        if own := held.get(note.note_id):
            return _renamed(note, own["mentions"])._replace(**{key: own[key] for key in _HELD})
    return note
