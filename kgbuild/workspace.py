"""The workspace: Parquet shards by patient, under a manifest that says which files are current.

A table's file is never changed. New files are written beside the old, and replacing the manifest
makes them current all at once, so a run that fails or is killed leaves the last commit whole.
"""

import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kgbuild import files, tables
from kgbuild.errors import KgbuildError
from kgbuild.records import Answer, LinkedNote, Prediction
from kgbuild.tables import R

SHARDS = 64
_LOCK = "lock"
_REMEDY = "Restore the workspace from a copy, or link the notes into a new one."


class Workspace:
    def __init__(self, path: files.StrPath) -> None:
        self.path = Path(path)
        self._manifest = files.read_manifest(self.path, "workspace", "link")

    @classmethod
    @contextmanager
    def writing(cls, path: files.StrPath, create: bool = False) -> Iterator["Workspace"]:
        """The workspace, held against other writers, and committed if all goes well."""
        folder = Path(path)
        if create and not (folder / files.MANIFEST).exists():
            _create(folder)
        cls(folder)  # Before the lock file goes into what may be someone else's folder.
        try:
            lock = FileLock(folder / _LOCK, mode=0o600).acquire(timeout=0)
        except Timeout:
            raise KgbuildError(
                f"Another kgbuild is writing to {folder}. Run this again when it has finished."
            ) from None
        with lock:
            workspace = cls(folder)
            try:
                yield workspace
                workspace.commit()
            finally:
                cls(folder)._sweep()

    @property
    def id(self) -> str:
        return str(self._manifest["id"])

    @property
    def settings(self) -> dict[str, Any]:
        """The pack, model and other choices that later commands reuse."""
        return self._manifest["settings"]  # type: ignore[no-any-return]

    @property
    def replies(self) -> Path:
        return self.path / "replies"

    def shard_of(self, patient_id: str) -> int:
        return zlib.crc32(patient_id.encode()) % int(self._manifest["shards"])

    def shards(self) -> list[int]:
        names = self._manifest["tables"]
        return sorted(int(name.split("-")[1]) for name in names if name.startswith("notes-"))

    def require_notes(self) -> None:
        if not self.shards():
            raise KgbuildError(f"{self.path} has no linked notes. Run `kgbuild link` first.")

    def note_ids(self, shard: int) -> list[str]:
        with self._file(f"notes-{shard}") as path:
            return tables.column(path, "note.note_id")

    def notes(self, shard: int) -> list[LinkedNote]:
        return self._read(f"notes-{shard}", LinkedNote)

    def all_notes(self) -> Iterator[LinkedNote]:
        for shard in self.shards():
            yield from self.notes(shard)

    def note_count(self) -> int:
        return sum(len(self.note_ids(shard)) for shard in self.shards())

    def predictions(self, shard: int) -> dict[str, Prediction]:
        return {row.note_id: row for row in self._read(f"predictions-{shard}", Prediction)}

    def answers(self) -> dict[str, Answer]:
        return {row.concept: row for row in self._read("answers", Answer)}

    def put_notes(self, shard: int, notes: Sequence[LinkedNote]) -> None:
        ids = {linked.note.note_id for linked in notes}
        predictions = self.predictions(shard)
        if not predictions.keys() <= ids:
            self.put_predictions(shard, [p for p in predictions.values() if p.note_id in ids])
        ordered = sorted(notes, key=lambda linked: (linked.note.patient_id, linked.note.note_id))
        self._write(f"notes-{shard}", LinkedNote, ordered)

    def put_predictions(self, shard: int, predictions: Sequence[Prediction]) -> None:
        self._write(f"predictions-{shard}", Prediction, predictions)

    def put_answers(self, answers: dict[str, Answer]) -> None:
        self._write("answers", Answer, [answers[concept] for concept in sorted(answers)])

    def commit(self) -> None:
        files.write_manifest(self.path, "workspace", self._manifest)

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        path = self.path / "tables" / self._manifest["tables"][name]
        with files.undamaged(path, _REMEDY):
            yield path

    def _read(self, name: str, record: type[R]) -> list[R]:
        if name not in self._manifest["tables"]:
            return []
        with self._file(name) as path:
            return list(tables.read(path, record))

    def _write(self, name: str, record: type[R], rows: Sequence[R]) -> None:
        if not rows:
            self._manifest["tables"].pop(name, None)
            return
        file = f"{name}.{uuid.uuid4().hex[:12]}.parquet"
        with files.new_file(self.path / "tables" / file) as scratch:
            tables.write(scratch, record, rows)
        self._manifest["tables"][name] = file

    def _sweep(self) -> None:
        current = set(self._manifest["tables"].values())
        for file in (self.path / "tables").glob("*"):
            if file.name not in current:
                file.unlink()


def _create(folder: Path) -> None:
    if not files.is_free(folder):
        raise KgbuildError(f"{folder} is not a workspace. Name a new or empty folder with -w.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    empty = {"id": uuid.uuid4().hex, "shards": SHARDS, "settings": {}, "tables": {}}
    files.write_manifest(folder, "workspace", empty)
