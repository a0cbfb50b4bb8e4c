"""Reading users' files, and writing ours atomically, privately and with a format version."""

import gzip
import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from platformdirs import user_cache_path

from kgbuild.errors import KgbuildError

StrPath = str | os.PathLike[str]
MANIFEST = "manifest.json"
PARTIAL = ".partial-"
FORMAT_VERSIONS = {
    **dict.fromkeys(("workspace", "pack", "model"), 2),
    **dict.fromkeys(("export", "checkpoint", "set of notes", "set of pages", "bulk import"), 1),
}


def resource(name: str) -> Path:
    """A file of prompts/, cypher/ or graphs/: inside an installed package, beside a checkout's."""
    package = Path(__file__).parent
    return (package if (package / "prompts").is_dir() else package.parent) / name


def cache_folder() -> Path:
    """Where things that can be made again, and hold no patient data, are kept."""
    return Path(os.environ.get("KGBUILD_CACHE") or user_cache_path("kgbuild"))


def digest(*values: object) -> str:
    """A short, stable fingerprint of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(*paths: Path) -> str:
    parts = []
    for path in paths:
        with path.open("rb") as stream:
            parts.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(parts)


def plain_name(path: Path) -> Path:
    """The file's name without `.gz`."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name)


@contextmanager
def reading(path: Path) -> Iterator[IO[str]]:
    """UTF-8 text, gzipped or not. Line ends are left alone, since offsets count them."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as stream:
            yield stream
    except FileNotFoundError as error:
        raise KgbuildError(f"{error.filename}: no such file. Check the path.") from None
    except UnicodeDecodeError:
        raise KgbuildError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise KgbuildError(f"{path}: damaged or truncated gzip. Copy or fetch it again.") from None


def _sync(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A scratch file, private to its owner, that takes the place of `path` once it is whole."""
    if path.exists() and not path.is_file():
        raise KgbuildError(f"{path} is a folder, a pipe or a device. Name a file to write.")
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL)
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        _sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        found = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError:
        raise KgbuildError(f"{folder / MANIFEST} is damaged. Restore it from a copy.") from None
    return found if isinstance(found, dict) else {}


def kind_of(folder: Path) -> str | None:
    return _manifest(folder).get("kind")


def is_free(path: Path, but: Container[str] = ()) -> bool:
    """Whether nothing is there but, perhaps, what a killed run left."""
    if not path.is_dir():
        return not path.exists()
    return all(file.name.startswith(PARTIAL) or file.name in but for file in path.iterdir())


def _inside(folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*")}


def check_replaceable(path: Path, kind: str) -> None:
    if is_free(path):
        return
    old = _manifest(path)
    ours = {MANIFEST, *old.get("files", ())}
    if old.get("kind") != kind or not _inside(path) <= ours:
        raise KgbuildError(
            f"{path} holds files that are not part of a kgbuild {kind}. Name a new or empty folder."
        )


@contextmanager
def new_folder(path: Path, kind: str) -> Iterator[Path]:
    """A scratch folder that becomes `path` once whole. It replaces only an earlier `kind`."""
    check_replaceable(path, kind)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=PARTIAL) as holder:
        scratch = Path(holder, "new")
        scratch.mkdir(mode=0o700)
        yield scratch
        for file in filter(Path.is_file, scratch.rglob("*")):
            _sync(file)
        names = sorted(_inside(scratch) - {MANIFEST})
        write_manifest(scratch, kind, {**_manifest(scratch), "files": names})
        check_replaceable(path, kind)
        if path.exists():
            shutil.move(path, Path(holder, "old"))
        scratch.rename(path)


def write_manifest(folder: Path, kind: str, content: dict[str, Any]) -> None:
    stamped = {"kind": kind, **content, "format_version": FORMAT_VERSIONS[kind]}
    with new_file(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(stamped, indent=1) + "\n", encoding="utf-8")


def read_manifest(folder: Path, kind: str, made_by: str) -> dict[str, Any]:
    manifest = _manifest(folder)
    if manifest.get("kind") != kind:
        raise KgbuildError(
            f"There is no {kind} at {folder}. Check the path, or make one with `kgbuild {made_by}`."
        )
    if manifest["format_version"] > FORMAT_VERSIONS[kind]:
        raise KgbuildError(
            f"{folder} has {kind} format version {manifest['format_version']}, and this release "
            f"reads up to {FORMAT_VERSIONS[kind]}. Upgrade kgbuild."
        )
    return manifest


@contextmanager
def undamaged(path: Path, remedy: str) -> Iterator[None]:
    """Names a file of ours that can no longer be read."""
    try:
        yield
    except PermissionError:
        raise
    except (OSError, ValueError):
        raise KgbuildError(f"{path} is missing or damaged. {remedy}") from None
