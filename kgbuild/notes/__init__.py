"""Notes in and out: a module for each format, told apart by the extension and the root element."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kgbuild import limits, markup
from kgbuild.errors import KgbuildError
from kgbuild.files import MANIFEST, plain_name, reading
from kgbuild.notes import anafora, brat, e3c, folders, i2b2, jsonl, table
from kgbuild.notes.checks import checked
from kgbuild.notes.jsonl import Read
from kgbuild.options import ReadingOptions


def _read_xml(path: Path, options: ReadingOptions) -> Iterator[Read]:
    with reading(path) as stream:
        content = limits.whole(stream, path)
    if f"<{i2b2.ROOT}" in content[:10_000]:
        yield str(path), i2b2.read(path, content)
    elif (root := markup.parse(content, path)).tag == e3c.ROOT:
        yield str(path), e3c.read(path, root)
    elif root.tag == anafora.ROOT:
        yield str(path), anafora.read(path, root, options.date_order)
    else:
        raise KgbuildError(f"{path}: this XML is not i2b2's, Anafora's or E3C's.")


_Reader = Callable[[Path, ReadingOptions], Iterator[Read]]
_ONE_NOTE: dict[str, _Reader] = {
    **dict.fromkeys((".ann", ".txt", ".text"), brat.read),
    **dict.fromkeys((".xml", ".xmi"), _read_xml),
}
_READERS: dict[str, _Reader] = {
    **_ONE_NOTE,
    **dict.fromkeys((".jsonl", ".ndjson"), jsonl.read),
    **dict.fromkeys((".csv", ".tsv"), table.read),
    ".parquet": table.read_parquet,
}
_FORMATS = "text (.txt), a table (.csv, .tsv, .parquet), .jsonl, brat, i2b2, Anafora or E3C"


def _suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def _is_part_of_another(file: Path) -> bool:
    """A brat or Anafora note is several files, and is read once: from its annotations."""
    name = file.parent.name
    gold = file.with_name(name + anafora.GOLD)
    if file.name in (name, f"{name}.txt") and any(
        f.name.startswith(f"{name}.") for f in file.parent.glob("*.xml")
    ):
        return True
    if _suffix(file) == ".xml" and file.name.startswith(f"{name}."):
        return file != gold and gold.exists()
    return file.name == MANIFEST or (
        _suffix(file) == ".txt" and brat.partner(file, ".ann").exists()
    )


def _files(path: Path, skipped: Counter[str]) -> list[Path]:
    if not path.exists():
        raise KgbuildError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        if _suffix(path) not in _READERS:
            raise KgbuildError(f"{path}: not a format that kgbuild reads. Give {_FORMATS}.")
        return [path]
    stored: set[Path] = set()
    visible = []
    for file in sorted(path.rglob("*")):
        if file.name == MANIFEST and (file.parent / "tables").is_dir():
            stored.add(file.parent / "tables")  # A workspace that is kept among the notes.
        hidden = any(part[0] == "." or part == "__MACOSX" for part in file.relative_to(path).parts)
        if file.is_file() and not (hidden or file.parent in stored or _is_part_of_another(file)):
            visible.append(file)
    found = [file for file in visible if _suffix(file) in _READERS]
    if not found:
        raise KgbuildError(f"{path}: no notes in this folder. Give {_FORMATS}.")
    skipped["files in other formats"] += len(visible) - len(found)
    return found


def _notes_of(file: Path, options: ReadingOptions, skipped: Counter[str]) -> Iterator[Read]:
    try:
        for place, note in _READERS[_suffix(file)](file, options):
            try:
                if isinstance(note, KgbuildError):
                    raise note
                note = folders.as_exported(note, file) if _suffix(file) in _ONE_NOTE else note
                note = note._replace(date_order=note.date_order or options.date_order)
                yield place, checked(note, place, skipped)
            except KgbuildError as error:
                yield place, error
    except KgbuildError as error:
        yield str(file), error
    except PermissionError as error:
        yield str(file), KgbuildError(f"{error.filename}: {error.strerror}.")


def read_notes(
    paths: Sequence[Path], options: ReadingOptions, skipped: Counter[str]
) -> Iterator[Read]:
    """Every note under `paths`, checked, or its error. `skipped` counts what is left out."""
    for file in [file for path in paths for file in _files(path, skipped)]:
        yield from _notes_of(file, options, skipped)
