"""The notes of one run, kept on disk until their shard's turn, so that memory stays flat."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import TypeAdapter
from xxhash import xxh3_64_intdigest

from kgbuild.errors import KgbuildError
from kgbuild.notes import read_notes
from kgbuild.options import ReadingOptions
from kgbuild.records import Note

_NOTE = TypeAdapter(Note)


class _Entry(NamedTuple):
    patient_id: str
    offset: int
    digest: int


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._entries = file, dict[str, _Entry]()
        self.skipped, self.problems = Counter[str](), list[str]()
        self.raw_characters = 0

    def add(self, place: str, note: Note) -> None:
        line = _NOTE.dump_json(note)
        if (first := self._entries.get(note.note_id)) is None:
            entry = _Entry(note.patient_id, self._file.seek(0, 2), xxh3_64_intdigest(line))
            self._file.write(
                b"%b\n%b\n" % (line, place.encode(errors="replace").replace(b"\n", b" "))
            )
            self._entries[note.note_id] = entry
            self.raw_characters += 0 if note.annotated else len(note.text)
        elif first.digest != xxh3_64_intdigest(line):
            self.note(note.note_id)
            raise KgbuildError(
                f"{place}: the note id {note.note_id!r} is also on a different note, in "
                f"{self._file.readline().decode().strip()}. Give each note its own id."
            )

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, note_id: str) -> bool:
        return note_id in self._entries

    def patient_of(self, note_id: str) -> str:
        return self._entries[note_id].patient_id

    def by(self, shard_of: Callable[[str], int]) -> dict[int, list[str]]:
        found = defaultdict(list)
        for note_id, entry in self._entries.items():
            found[shard_of(entry.patient_id)].append(note_id)
        return found

    def note(self, note_id: str) -> Note:
        self._file.seek(self._entries[note_id].offset)
        return _NOTE.validate_json(self._file.readline())


@contextmanager
def spooled(paths: Sequence[Path], options: ReadingOptions) -> Iterator[Spool]:
    """All the notes are read before any is stored, so that a clash of ids overwrites nothing."""
    # A file with no name, so that even a killed run leaves no note behind.
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        for place, note in read_notes(paths, options, spool.skipped):
            if isinstance(note, KgbuildError):
                spool.problems.append(str(note))
            else:
                spool.add(place, note)
        if paths and not spool:
            raise KgbuildError(next(iter(spool.problems), f"{paths[0]}: there are no notes in it."))
        yield spool
