"""Getting things out of a workspace."""

import logging
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.files import StrPath
from kgbuild.options import FORMATS, GRAPH_FORMATS, MAX_EDGES, NOTE_FORMATS, ReadingOptions, one_of
from kgbuild.pipeline.arguments import Paths, Summary, paths_of
from kgbuild.pipeline.building import build, predict
from kgbuild.pipeline.learning import classify
from kgbuild.workspace import Workspace

if TYPE_CHECKING:
    import pandas

    from kgbuild.graph.dataset import SubgraphDataset

_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".graphml": "graphml", ".ttl": "turtle"}
log = logging.getLogger(__name__)


def _export_primekg(workspace: StrPath, output: Path) -> Summary:
    from kgbuild.graph.bulk import write_bulk
    from kgbuild.knowledge.neighbourhoods import Neighbourhoods
    from kgbuild.linking.stage import unchanged

    with Workspace.writing(workspace) as opened:
        opened.settings["primekg"] = "all"  # Or the next merge would remove what was imported.
        return write_bulk(output, Neighbourhoods(unchanged(opened).pack), opened.id)


def export(
    workspace: StrPath,
    output: StrPath,
    format: str = "pyg",
    neo4j: str | None = None,
    *,
    folds: int | None = None,
    max_edges: int = MAX_EDGES,
    links: str | None = None,
) -> Summary:
    """Writes per-pair subgraphs, the merged graph, the notes or the triplets, in one of `FORMATS`.

    `links`, "gold" or "predicted", is for brat, i2b2 and anafora, which hold only one set.
    """
    from kgbuild.views import exports

    one_of("format", format, FORMATS)
    one_of("set of links", links or "gold", ("gold", "predicted"))
    if neo4j and (folds is not None or format not in GRAPH_FORMATS):
        raise KgbuildError(
            f"--neo4j reads graphs as merged: use {', '.join(GRAPH_FORMATS)}, without --folds."
        )
    if folds is not None and format == "turtle":
        raise KgbuildError("--folds is for pyg and graphml.")
    if max_edges < 1:
        raise KgbuildError("--max-edges must be at least 1.")
    if format == "pyg" and (meant := _BY_SUFFIX.get(Path(output).suffix.lower())):
        log.warning("%s will be a folder of subgraphs. For a file, add --format %s.", output, meant)
    if format == "triplets":
        from kgbuild.triplets.graph_file import write_answers

        if not (answers := Workspace(workspace).answers()):
            raise KgbuildError(f"{workspace} has no triplets. Run `kgbuild generate` first.")
        return {"concepts": write_answers(Path(output), answers.values())}
    Workspace(workspace).require_notes()
    if format == "neo4j-import":
        return _export_primekg(workspace, Path(output))
    if format in NOTE_FORMATS:
        return exports.write_notes(Workspace(workspace), Path(output), format, links)
    with Workspace.writing(workspace) as opened, exports.graphs(opened, neo4j, folds) as notes:
        if format == "pyg":
            return exports.write_subgraphs(notes, Path(output), max_edges)
        if format == "turtle":
            from kgbuild.graph.merged import by_patient
            from kgbuild.graph.rdf import write_turtle

            return write_turtle(Path(output), by_patient(notes), opened.id)
        from kgbuild.graph.networks import write_graphml

        return write_graphml(Path(output), (each.graph for each in notes))


def _predicted(workspace: StrPath) -> Workspace:
    """Opened for reading, once any missing or stale prediction has been made."""
    from kgbuild.models.prediction import model_of

    opened = Workspace(workspace)
    opened.require_notes()
    model = model_of(opened)["digest"]
    if all(opened.is_settled(shard, model) for shard in opened.shards()):
        return opened
    predict(workspace)
    return Workspace(workspace)


def view(workspace: StrPath, output: StrPath) -> Summary:
    """Writes timeline pages that open offline. "page" in the summary is the one to open."""
    from kgbuild.views.pages import write_pages

    files.check_replaceable(Path(output), "set of pages")
    return write_pages(_predicted(workspace), Path(output))


def query(
    workspace: StrPath,
    first: str,
    second: str,
    *,
    within: int | None = None,
    as_of: str | None = None,
    table: "Paths | pandas.DataFrame | None" = None,
    date_order: str | None = None,
    output: StrPath | None = None,
) -> "pandas.DataFrame":
    """Who had `first` at most `within` days before `second`? A row for each patient.

    Each is a name or a CUI, or several with "|" between. `table` has dated rows of tests or drugs.
    """
    import pandas

    from kgbuild.views.cohort import COLUMNS

    rows = query_rows(workspace, first, second, within, as_of, table, date_order, output)
    return pandas.DataFrame(rows, columns=COLUMNS)


def query_rows(
    workspace: StrPath,
    first: str,
    second: str,
    within: int | None,
    as_of: str | None,
    table: Any,
    date_order: str | None,
    output: StrPath | None,
) -> list[tuple[str, ...]]:
    """`query` without pandas, whose import would be a third of the command's time."""
    from kgbuild.delimited import write_rows
    from kgbuild.views import cohort

    ReadingOptions(date_order=date_order)
    tables = [table] if hasattr(table, "columns") else paths_of(table)
    rows = cohort.ask(_predicted(workspace), (first, second), within, as_of, tables, date_order)
    if output:
        write_rows(Path(output), cohort.COLUMNS, rows)
    return rows


def forget(workspace: StrPath, patient: str, neo4j: str | None = None) -> Summary:
    """Removes a patient from the workspace, its caches, and each database it was merged into."""
    from kgbuild.graph import database, merging
    from kgbuild.views import forgetting

    with Workspace.writing(workspace) as opened:
        removed = forgetting.forget(opened, patient)
        opened.commit()
        settings, in_neo4j = opened.settings, 0
        for uri in [neo4j] if neo4j else settings.get("databases", ()):
            try:
                with database.connect(uri, opened.id) as connected:
                    in_neo4j += merging.forget(connected, patient, settings.get("primekg") == "all")
            except KgbuildError as error:
                raise KgbuildError(
                    f"The patient has left the workspace, but not Neo4j. {error}"
                ) from None
        if not (removed["notes"] or in_neo4j):
            raise KgbuildError(f"{workspace} has no patient {patient!r}. Check the id.")
    left = "Earlier exports, pages and trained models are yours to delete."
    others = [uri for uri in settings.get("databases", ()) if neo4j and uri != neo4j]
    return {
        **removed,
        "notes_in_neo4j": in_neo4j,
        "databases_not_searched": others,
        "reminder": left,
    }


def load_subgraphs(path: StrPath) -> "SubgraphDataset":
    """An export as a PyTorch Geometric dataset. Its `networkx(i)` gives a networkx graph."""
    from kgbuild.graph.dataset import SubgraphDataset

    return SubgraphDataset(path)


def demo(workspace: StrPath | None = None) -> Summary:
    """The sample notes through every stage that needs no server, to a timeline and pages."""
    from kgbuild.knowledge.pack import STARTER
    from kgbuild.models.prediction import records

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folder = Path(workspace or scratch / "workspace")
        if (folder / files.MANIFEST).exists() and any(
            not linked.note.note_id.startswith("sample-")
            for linked in Workspace(folder).all_notes()
        ):
            raise KgbuildError(f"{folder} holds other notes. Give the demo a folder of its own.")
        done = build(files.resource("graphs/notes.jsonl"), folder, STARTER)
        done["export"] = export(folder, scratch / "subgraphs")
        done["classify"] = classify(scratch / "subgraphs", scratch / "pairs.jsonl")
        done["view"] = view(
            folder, folder / "pages" if workspace else files.cache_folder() / "demo"
        )
        first = min(records(Workspace(folder)), key=lambda record: record.patient.patient_id)
    note, moments = first.entries[0][0].note, dict[int, list[str]]()
    for event in first.patient.events:
        if event.note_id == note.note_id:
            moments.setdefault(event.moment, []).append(event.text)
    timeline = {"patient_id": note.patient_id, "text": note.text, "moments": list(moments.values())}
    return {**done, "timeline": timeline}
