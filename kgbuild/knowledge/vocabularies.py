"""Readers for vocabularies and their cross-references. A file's first line tells which it is."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NotRequired

import fastobo
from typing_extensions import TypedDict

from kgbuild import delimited
from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name, reading
from kgbuild.json_lines import read_lines
from kgbuild.knowledge import groups
from kgbuild.records import is_cui

# Cross-references to other sources, such as ICD, are too loose to join on.
_PREFIXES = {
    **{prefix: prefix for prefix in (*groups.BY_PREFIX, "MESH")},
    **{"MSH": "MESH", "HPO": "HP", "DRUGBANK_ID": "DRUGBANK"},
    **dict.fromkeys(("MESH_DESCRIPTOR_UI", "MESH_SUPPLEMENTAL_RECORD_UI"), "MESH"),
}


class Entry(NamedTuple):
    """What one source says of one id: a bare CUI, or `PREFIX:code`."""

    id: str
    name: str | None = None
    synonyms: Iterable[str] = ()
    same_as: Iterable[str] = ()
    groups: Iterable[str] = ()
    parents: Iterable[str] = ()


def _references(*ids: str) -> list[str]:
    """Those that are worth joining on, each in one spelling."""
    found = []
    for identifier in ids:
        prefix, _, code = identifier.upper().rpartition(":")
        prefix = prefix.rpartition(":")[2]
        if prefix in ("", "UMLS", "UMLS_CUI", "UMLSCUI") and is_cui(code):
            found.append(code)
        elif prefix in _PREFIXES:
            found.append(f"{_PREFIXES[prefix]}:{code}")
    return found


def _own_id(identifier: str) -> str:
    return (_references(identifier) or [identifier])[0]


def _split(cell: str) -> list[str]:
    return [part.strip() for part in cell.split("|") if part.strip()]


def _fields(path: Path, separator: str, least: int) -> Iterator[list[str]]:
    """Rows of a file that has no header and no quoting."""
    with reading(path) as stream:
        for number, line in enumerate(stream, 1):
            fields = line.rstrip("\r\n").split(separator)
            if len(fields) >= least:
                yield fields
            elif line.strip():
                raise KgbuildError(
                    f"{path}, line {number}: too few fields. Is the file truncated or damaged?"
                )


def _mrconso(path: Path) -> Iterator[Entry]:
    for row in _fields(path, "|", 19):
        if row[1] == "ENG" and row[16] == "N":
            cui, source, name = row[0], row[11], row[14]
            same_as = _references(f"{source}:{row[13]}") if source in _PREFIXES else ()
            preferred = (row[2], row[4], row[6]) == ("P", "PF", "Y")
            concept = f"RXCUI:{cui}" if cui.isdigit() else cui
            yield Entry(concept, name if preferred else None, (name,), same_as)


def _mrsty(path: Path) -> Iterator[Entry]:
    for row in _fields(path, "|", 7):
        yield Entry(row[0], groups=(groups.of_semantic_type(row[1]),))


def _mrrel(path: Path) -> Iterator[Entry]:
    for row in _fields(path, "|", 16):
        # Without "isa", a parent may be a mere heading in some source's table of contents.
        if row[3] == "PAR" and row[14] == "N" and (row[7] == "inverse_isa" or row[10] == "MSH"):
            yield Entry(row[0], parents=(row[4],))


class _KbLine(TypedDict):
    concept_id: str
    canonical_name: str
    aliases: NotRequired[list[str] | None]
    types: NotRequired[list[str] | None]


def _scispacy(path: Path) -> Iterator[Entry]:
    for _, row in read_lines(path, _KbLine):
        kinds = [groups.of_semantic_type(tui) for tui in row.get("types") or ()]
        yield Entry(
            _own_id(row["concept_id"]), row["canonical_name"], row.get("aliases") or (), (), kinds
        )


def _obo_term(frame: fastobo.term.TermFrame) -> Iterator[Entry]:
    name, synonyms, same_as, parents = None, [], [], []
    for clause in frame:
        if isinstance(clause, fastobo.term.NameClause):
            name = clause.name
        elif isinstance(clause, fastobo.term.SynonymClause) and clause.synonym.scope == "EXACT":
            synonyms.append(clause.synonym.desc)
        elif isinstance(clause, fastobo.term.XrefClause):
            same_as += _references(str(clause.xref.id))
        elif isinstance(clause, fastobo.term.IsAClause):
            parents.append(_own_id(str(clause.term)))
        elif isinstance(clause, fastobo.term.IsObsoleteClause) and clause.obsolete:
            return
    yield Entry(_own_id(str(frame.id)), name, synonyms, same_as, parents=parents)


def _obo(path: Path) -> Iterator[Entry]:
    with reading(path) as stream:
        content = io.BytesIO(stream.read().encode())
    try:
        for frame in fastobo.iter(content, threads=1):
            if isinstance(frame, fastobo.term.TermFrame):
                yield from _obo_term(frame)
    except SyntaxError as error:
        raise KgbuildError(
            f"{path}, line {error.lineno}: not valid OBO. Is the file truncated or damaged?"
        ) from None


def _mesh(path: Path) -> Iterator[Entry]:
    codes = {}
    for code, name, synonyms, trees, *_ in _fields(path, "\t", 4):
        kinds = [groups.of_mesh_tree(number) for number in _split(trees)]
        codes.update(dict.fromkeys(_split(trees), f"MESH:{code}"))
        yield Entry(f"MESH:{code}", name, _split(synonyms), (), kinds)
    for number, code in codes.items():
        if parent := codes.get(number.rpartition(".")[0]):
            yield Entry(code, parents=(parent,))


def _sssom(path: Path) -> Iterator[Entry]:
    for _, row in delimited.rows(path):
        if row["predicate_id"] == "skos:exactMatch" and row.get("predicate_modifier") != "Not":
            subject, target = _own_id(row["subject_id"]), row["object_id"]
            yield Entry(subject, row.get("subject_label"), same_as=_references(target))
            yield Entry(_own_id(target), row.get("object_label"), same_as=_references(subject))


def _mondo_references(path: Path) -> Iterator[Entry]:
    for _, row in delimited.rows(path):
        source, code = row["ontology"], row["ontology_id"]
        # Spreadsheets and pandas drop the leading zeros.
        if same_as := _references(f"{source}:{code.zfill(7) if source == 'HP' else code}"):
            yield Entry(f"MONDO:{row['mondo_id'].zfill(7)}", same_as=same_as)


def _drugcentral(path: Path) -> Iterator[Entry]:
    drugs: dict[tuple[str, str], list[str]] = {}
    for _, row in delimited.rows(path):
        ids = drugs.setdefault((row["drug_id"], row["drug_name"]), [])
        ids += _references(f"{row['id_type']}:{row['identifier']}")
    for (number, name), ids in drugs.items():
        # The hub joins the other ids: a CUI where there is one, else DrugBank's.
        hubs = [i for i in ids if is_cui(i)] or [i for i in ids if i.startswith("DRUGBANK")]
        for hub in hubs or [f"DRUGCENTRAL:{number}"]:
            yield Entry(hub, name, (), [i for i in ids if i not in hubs], (groups.DRUG,))


def _drugbank(path: Path) -> Iterator[Entry]:
    for _, row in delimited.rows(path):
        yield Entry(f"DRUGBANK:{row['drugbank id']}", row["common name"], _split(row["synonyms"]))


_ID_COLUMNS, _NAME_COLUMNS = ("cui", "concept_id", "id", "code"), ("name", "term", "label", "text")


def _site(path: Path) -> Iterator[Entry]:
    for number, row in delimited.rows(path):
        ids, names = ([row[c] for c in cs if row.get(c)] for cs in (_ID_COLUMNS, _NAME_COLUMNS))
        if not ids or not names:
            raise KgbuildError(f"{path}, line {number}: a term needs both an id and a name.")
        kinds = [
            kind.lower() if kind.lower() in groups.NAMES else groups.of_semantic_type(kind)
            for kind in _split(row.get("type", ""))
            if kind.lower() in groups.NAMES or re.fullmatch(r"T\d{3}", kind)
        ]
        synonyms = names + _split(row.get("synonyms") or row.get("aliases", ""))
        same_as = _references(*_split(row.get("same_as", "")))
        parents = list(map(_own_id, _split(row.get("parents", ""))))
        yield Entry(_own_id(ids[0]), names[0], synonyms, same_as, kinds, parents)


_Reader = Callable[[Path], Iterator[Entry]]
_BY_START: dict[str, _Reader] = {
    r"\s*\{": _scispacy,
    r"format-version:|\[Term\]": _obo,
    r"\w+\|[A-Z]{3}\|": _mrconso,
    r"\w+\|T\d{3}\|": _mrsty,
    r"C\d{7}\|\w*\|\w*UI\||C\d{7}\|\w*\|CODE\|": _mrrel,
    r"[CD]\d{6,9}\t[^\t]*\t[^\t]*\t": _mesh,
}
_BY_COLUMNS: dict[tuple[str, ...], _Reader] = {
    ("subject_id", "predicate_id", "object_id"): _sssom,
    ("ontology_id", "ontology", "mondo_id"): _mondo_references,
    ("drug_id", "drug_name", "id_type", "identifier"): _drugcentral,
    ("drugbank id", "common name", "synonyms"): _drugbank,
    **{(code, name): _site for code in _ID_COLUMNS for name in _NAME_COLUMNS},
}


def _reader(path: Path) -> _Reader:
    line = delimited.first_line(path)
    for start, reader in _BY_START.items():
        if re.match(start, line):
            return reader
    for columns, reader in _BY_COLUMNS.items():
        if set(columns) <= set(delimited.header(line)):
            return reader
    raise KgbuildError(
        f"{path}: not a vocabulary that kgbuild knows. Give a UMLS folder, scispaCy's JSON Lines, "
        "OBO, SSSOM, MONDO's references, DrugCentral's identifiers, DrugBank's vocabulary, MeSH "
        "labels, or a CSV with the columns id and name."
    )


def _umls_files(folder: Path) -> list[Path]:
    found = {
        plain_name(file).name.upper(): file
        for place in (folder / "META", folder)
        for file in sorted(place.glob("*"))
    }
    names = found.get("MRCONSO.RRF") or found.get("RXNCONSO.RRF")
    if not names:
        raise KgbuildError(f"{folder}: no MRCONSO.RRF here. Name UMLS's META folder, or a file.")
    return [names, *(found[name] for name in ("MRSTY.RRF", "MRREL.RRF") if name in found)]


def open_vocabulary(path: Path) -> Iterator[Entry]:
    """Recognises the source at once, so that a wrong file is refused before any long read."""
    parts = [(_reader(file), file) for file in (_umls_files(path) if path.is_dir() else [path])]
    return (entry for reader, file in parts for entry in reader(file))
