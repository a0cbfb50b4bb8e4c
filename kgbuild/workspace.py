"""The workspace: Parquet shards by patient, under a manifest that says which files are current.

A table's file is never changed. New files are written beside the old, and replacing the manifest
makes them current all at once, so a run that fails or is killed leaves the last commit whole.
"""

import logging
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from kgbuild import files, tables
from kgbuild.errors import KgbuildError
from kgbuild.records import Answer, Concept, LinkedNote, Patient, Prediction
from kgbuild.tables import R

# A stage holds one shard in memory, so a workspace that grows gets more of them.
SHARDS, NOTES_PER_SHARD = 64, 256
_LOCK = "lock"
_REMEDY = "Restore the workspace from a copy, or link the notes into a new one."
log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, path: files.StrPath) -> None:
        self.path = Path(path)
        self._manifest = files.read_manifest(self.path, "workspace", "link")

    @classmethod
    @contextmanager
    def writing(
        cls, path: files.StrPath, create: bool = False, wait: bool = False
    ) -> Iterator["Workspace"]:
        """The workspace, held against other writers, and committed if all goes well."""
        folder = Path(path)
        if create and not (folder / files.MANIFEST).exists():
            _prepare(folder)
        else:
            cls(folder)  # Before the lock file goes into what may be someone else's folder.
        lock = FileLock(folder / _LOCK, mode=0o600)
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            if not wait:
                raise KgbuildError(
                    f"Another kgbuild is writing to {folder}. Run this again when it has finished."
                ) from None
            log.info("Waiting for another kgbuild, which is writing to %s", folder)
            held = lock.acquire()
        with held:
            if not (folder / files.MANIFEST).exists():
                empty = {"id": uuid.uuid4().hex, "shards": SHARDS, "settings": {}, "tables": {}}
                files.write_manifest(folder, "workspace", empty)
            workspace = cls(folder)
            workspace._settle_in()
            try:
                yield workspace
                workspace.commit()
            finally:
                cls(folder)._sweep()

    def _settle_in(self) -> None:
        """A copy takes an id of its own, or its graph would replace the original's in Neo4j."""
        home = Path(self._manifest.get("home", self.path))
        with suppress(KgbuildError, OSError):
            if not home.samefile(self.path) and Workspace(home).id == self.id:
                self._manifest["id"] = uuid.uuid4().hex
        self._manifest["home"] = str(self.path.resolve())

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

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint"

    def shard_of(self, patient_id: str) -> int:
        return zlib.crc32(patient_id.encode()) % int(self._manifest["shards"])

    def make_room(self, notes: int) -> bool:
        """Splits the shards, if that many notes would overfill them. Says whether it did."""
        old = self._manifest["shards"]
        while notes > NOTES_PER_SHARD * self._manifest["shards"]:
            self._manifest["shards"] *= 2
        if self._manifest["shards"] == old:
            return False
        for shard in self.shards():
            predictions, patients = self.predictions(shard), self.patients(shard)
            parts = defaultdict[int, list[LinkedNote]](list, {shard: []})
            for linked in self.notes(shard):
                parts[self.shard_of(linked.note.patient_id)].append(linked)
            for part, own in parts.items():
                made = [predictions[x.note.note_id] for x in own if x.note.note_id in predictions]
                self._write(f"notes-{part}", LinkedNote, own)
                self.put_predictions(part, made)
                self.put_patients(
                    part, [p for p in patients.values() if self.shard_of(p.patient_id) == part]
                )
        return True

    def state(self, shard: int, model: str) -> str:
        """Changes whenever anything is written that a shard's timelines depend on."""
        names = (f"notes-{shard}", "answers", f"predictions-{shard}", f"patients-{shard}")
        return files.digest(model, [self._manifest["tables"].get(name) for name in names])

    def is_settled(self, shard: int, model: str) -> bool:
        return bool(self._manifest.get("settled", {}).get(str(shard)) == self.state(shard, model))

    def settle(self, shard: int, model: str) -> None:
        self._manifest.setdefault("settled", {})[str(shard)] = self.state(shard, model)

    def shards(self) -> list[int]:
        names = self._manifest["tables"]
        return sorted(int(name.split("-")[1]) for name in names if name.startswith("notes-"))

    def require_notes(self) -> None:
        if not self.shards():
            raise KgbuildError(f"{self.path} has no linked notes. Run `kgbuild link` first.")

    def note_ids(self, shard: int) -> list[str]:
        return list(self.table("notes", shard, ["note.note_id"]).flatten().column(0).to_pylist())

    def unpredicted_characters(self, shard: int, all_stale: bool) -> int:
        """Roughly how much text awaits `predict`, without the cost of making records."""
        notes = self.table("notes", shard, ["note.note_id", "note.text"]).flatten().to_pydict()
        done = set()
        if not all_stale and f"predictions-{shard}" in self._manifest["tables"]:
            done = set(self.table("predictions", shard, ["note_id"]).column(0).to_pylist())
        return sum(
            len(text) for note_id, text in zip(*notes.values(), strict=True) if note_id not in done
        )

    def notes(self, shard: int) -> list[LinkedNote]:
        """In order of patient."""
        notes = self._read(f"notes-{shard}", LinkedNote)
        if any(linked.dates is None for linked in notes):  # As format version 1 stored them.
            from kgbuild.mentions.ties import interpreted

            notes = list(map(interpreted, notes))
        return notes

    def all_notes(self) -> Iterator[LinkedNote]:
        for shard in self.shards():
            yield from self.notes(shard)

    def concepts(self) -> Counter[Concept]:
        """How many mentions name each, without the cost of reading the rest of their notes."""
        found = Counter[Concept]()
        for shard in self.shards():
            named = self.table("notes", shard, ["groundings.list.element.concept"]).column(0)
            own = named.combine_chunks().flatten().field("concept").drop_null()
            found.update(tables.from_table(Concept, pa.Table.from_struct_array(own)))
        return found

    def note_count(self) -> int:
        return sum(len(self.note_ids(shard)) for shard in self.shards())

    def predictions(self, shard: int) -> dict[str, Prediction]:
        return {row.note_id: row for row in self._read(f"predictions-{shard}", Prediction)}

    def patients(self, shard: int) -> dict[str, Patient]:
        return {row.patient_id: row for row in self._read(f"patients-{shard}", Patient)}

    def table(self, kind: str, shard: int, columns: list[str]) -> pa.Table:
        """Some columns of a shard's notes, predictions or patients, without making records."""
        with self._file(f"{kind}-{shard}") as path:
            return tables.columns(path, columns)

    def answers(self) -> dict[str, Answer]:
        return {row.concept: row for row in self._read("answers", Answer)}

    def put_notes(self, shard: int, notes: Sequence[LinkedNote]) -> None:
        ids = {linked.note.note_id for linked in notes}
        predictions = self.predictions(shard)
        if not predictions.keys() <= ids:
            self.put_predictions(shard, [p for p in predictions.values() if p.note_id in ids])
        patients, present = self.patients(shard), {linked.note.patient_id for linked in notes}
        if not patients.keys() <= present:
            self.put_patients(shard, [p for p in patients.values() if p.patient_id in present])
        ordered = sorted(notes, key=lambda linked: (linked.note.patient_id, linked.note.note_id))
        self._write(f"notes-{shard}", LinkedNote, ordered)

    def put_predictions(self, shard: int, predictions: Sequence[Prediction]) -> None:
        self._write(f"predictions-{shard}", Prediction, predictions)

    def put_patients(self, shard: int, patients: Sequence[Patient]) -> None:
        self._write(f"patients-{shard}", Patient, patients)

    def put_answers(self, answers: dict[str, Answer]) -> None:
        if answers != self.answers():  # A new file would unsettle every shard.
            self._write("answers", Answer, [answers[concept] for concept in sorted(answers)])

    def commit(self) -> None:
        files.write_manifest(self.path, "workspace", self._manifest)

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        path = self.path / "tables" / self._manifest["tables"][name]
        if not path.exists() and Workspace(self.path)._manifest["tables"].get(name) != path.name:
            raise KgbuildError(f"Another kgbuild changed {self.path} meanwhile. Run this again.")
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
        for file in (*self.path.glob("tables/*"), *self.path.glob(f"{files.PARTIAL}*")):
            if file.name not in current and file.is_file():
                file.unlink()


def _prepare(folder: Path) -> None:
    if not files.is_free(folder, but=(_LOCK, files.MANIFEST)):
        raise KgbuildError(f"{folder} is not a workspace. Name a new or empty folder with -w.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
