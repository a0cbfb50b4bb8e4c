"""Reading notes: a module for each format, told apart by the extension."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name
from kgbuild.notes import brat, e3c, jsonl
from kgbuild.notes.checks import checked
from kgbuild.records import Note

# A reader gives each note with the place that it came from.
_READERS: dict[str, Callable[[Path], Iterator[tuple[str, Note]]]] = {
    ".jsonl": jsonl.read,
    ".ndjson": jsonl.read,
    ".ann": brat.read,
    ".txt": brat.read,
    ".xml": e3c.read,
    ".xmi": e3c.read,
}
_FORMATS = "JSON Lines (.jsonl), brat (.txt with .ann) or E3C (.xml), gzipped or not"


def _suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def _files(path: Path, skipped: Counter[str]) -> list[Path]:
    if not path.exists():
        raise KgbuildError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        if _suffix(path) not in _READERS:
            raise KgbuildError(f"{path}: not a format that kgbuild reads. Give {_FORMATS}.")
        return [path]
    visible = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts)
    ]
    found = [file for file in visible if _suffix(file) in _READERS]
    if not found:
        raise KgbuildError(f"{path}: no notes in this folder. Give {_FORMATS}.")
    skipped["files in other formats"] += len(visible) - len(found)
    # A brat note is two files, and is read once.
    return [f for f in found if _suffix(f) != ".txt" or not brat.partner(f, ".ann").exists()]


def read_notes(paths: Sequence[Path], skipped: Counter[str]) -> list[Note]:
    """Every note under `paths`, checked. What is left out is counted in `skipped`."""
    notes: dict[str, tuple[str, Note]] = {}
    for path in paths:
        for file in _files(path, skipped):
            for place, raw in _READERS[_suffix(file)](file):
                note = checked(raw, place, skipped)
                first_place, first = notes.setdefault(note.note_id, (place, note))
                if first != note:
                    raise KgbuildError(
                        f"{place}: the note id {note.note_id!r} is also on a different note, in "
                        f"{first_place}. Give each note its own id."
                    )
    if paths and not notes:
        raise KgbuildError(f"{paths[0]}: there are no notes in it.")
    return [note for _, note in notes.values()]
