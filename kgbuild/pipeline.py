"""The stages in order, each a public function and a command of the same name.

Each returns a summary that is plain JSON, and raises `KgbuildError` for what its user can fix.
Libraries load inside the stage that needs them, so that the others start quickly.
"""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.files import StrPath
from kgbuild.options import MAX_EDGES, EndpointOptions, TrainingOptions
from kgbuild.workspace import Workspace

if TYPE_CHECKING:
    from kgbuild.graph.dataset import SubgraphDataset

Paths = StrPath | Sequence[StrPath]
Summary = dict[str, Any]
FORMATS = ("pyg", "jsonl", "graphml", "triplets")
log = logging.getLogger(__name__)


def _paths(paths: Paths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths or ()))


def _one_of(what: str, given: str, valid: Sequence[str]) -> None:
    if given not in valid:
        raise KgbuildError(f"There is no {what} {given!r}. Choose from: {', '.join(valid)}.")


def fetch(name: str, output: StrPath | None = None, mirror: str | None = None) -> Summary:
    """Downloads an open source into the folder `output`. "pack" builds a whole open pack there."""
    from kgbuild.knowledge.downloads import OPEN_VOCABULARIES, SOURCES, download

    _one_of("download", name, ("pack", *SOURCES, "encoder"))
    cache = files.cache_folder() / "downloads"
    if name == "encoder":
        from kgbuild.models.gnn.encoder import fetch_encoder

        return {"path": str(fetch_encoder(Path(output) if output else None))}
    if name != "pack":
        return {"path": str(download(name, Path(output or cache), mirror))}
    graph, *vocab = (download(each, cache, mirror) for each in ("primekg", *OPEN_VOCABULARIES))
    return {"path": str(output or "pack"), **index(graph, vocab, output or "pack")}


def index(primekg: Paths | None, vocab: Paths | None, output: StrPath) -> Summary:
    """Builds a knowledge pack: the names to link to, the CUI-to-node map, and PrimeKG's edges."""
    from kgbuild.knowledge.indexing import build_pack

    return build_pack(_paths(primekg), _paths(vocab), Path(output))


def link(
    notes: Paths | None,
    workspace: StrPath,
    knowledge: StrPath | None = None,
    *,
    model: StrPath | None = None,
    linker: str | None = None,
    overrides: StrPath | None = None,
) -> Summary:
    """Reads notes into a workspace and links their events. The workspace remembers the choices."""
    from kgbuild.knowledge.pack import STARTER
    from kgbuild.linking import stage
    from kgbuild.notes import read_notes
    from kgbuild.triplets.stage import reground
    from kgbuild.views.coverage import Coverage

    skipped: Counter[str] = Counter()
    given = read_notes(_paths(notes), skipped)
    with Workspace.writing(workspace, create=bool(given)) as opened:
        if model is not None:
            from kgbuild.models.prediction import model_of

            opened.settings["model"] = model_of(opened, model)
        chosen, changed = stage.choose(opened, knowledge, linker, overrides)
        if opened.settings["linking"]["pack"] == STARTER and knowledge is None:
            log.info(
                "Using the starter pack (HPO and the sample graph). --knowledge names another."
            )
        coverage = Coverage(opened.answers())
        counts = stage.link(opened, given, chosen, changed or not given, coverage.add)
        if changed:
            reground(opened, chosen)
        if given:
            opened.settings["skipped"] = dict(+skipped)
    return {**counts, **coverage.report(), "skipped": dict(+skipped)}


def generate(
    workspace: StrPath,
    endpoint: str,
    *,
    terms: Sequence[str] | StrPath | None = None,
    knowledge: StrPath | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Summary:
    """Asks for triplets about the workspace's concepts, or about `terms`: a list or its file.

    `options` are those of `EndpointOptions`. Check "failed" in the summary.
    """
    from kgbuild.linking.stage import unchanged
    from kgbuild.triplets import stage, subjects

    if isinstance(terms, str | os.PathLike):
        terms = subjects.read_terms(Path(terms))
    with Workspace.writing(workspace, create=terms is not None) as opened:
        if terms is None:
            opened.require_notes()
        linker = unchanged(opened, knowledge)
        return stage.generate(opened, linker, endpoint, EndpointOptions(**options), terms, dry_run)


def _adopt(workspace: StrPath, triplets: StrPath | None) -> Summary:
    """A file that the user names replaces what is there. The starter file only fills the gaps."""
    from kgbuild.linking.stage import unchanged
    from kgbuild.triplets.graph_file import read_answers
    from kgbuild.triplets.stage import adopt

    path = Path(triplets) if triplets else files.resource("graphs/triplets.jsonl")
    with Workspace.writing(workspace) as opened:
        taken = adopt(opened, unchanged(opened), read_answers(path), replace=bool(triplets))
    return {"file": str(triplets or "starter"), "concepts": taken}


def predict(workspace: StrPath, model: StrPath | None = None) -> Summary:
    """Drafts the patient graph, classifies pairs on their subgraphs, and reconciles a timeline."""
    from kgbuild.models import prediction

    with Workspace.writing(workspace) as opened:
        return prediction.predict(opened, model)


def merge(workspace: StrPath, neo4j: str) -> Summary:
    """Merges the curated, generated and patient graphs in Neo4j."""
    from kgbuild import progress
    from kgbuild.graph import database, merged, merging
    from kgbuild.models import prediction

    with Workspace.writing(workspace) as opened:
        opened.require_notes()
        with database.connect(neo4j, opened.id) as connected:
            prediction.predict(opened)
            notes = progress.track(merged.predicted_graphs(opened), "Merging", opened.note_count())
            return merging.merge(connected, notes)


def export(
    workspace: StrPath,
    output: StrPath,
    format: str = "pyg",
    neo4j: str | None = None,
    *,
    folds: int | None = None,
    max_edges: int = MAX_EDGES,
) -> Summary:
    """Writes per-pair subgraphs (pyg), notes (jsonl), the merged graph (graphml) or triplets."""
    from kgbuild.views import exports

    _one_of("format", format, FORMATS)
    if neo4j and (folds is not None or format not in ("pyg", "graphml")):
        raise KgbuildError("--neo4j reads graphs as merged: use pyg or graphml, without --folds.")
    if max_edges < 1:
        raise KgbuildError("--max-edges must be at least 1.")
    if format == "triplets":
        from kgbuild.triplets.graph_file import write_answers

        if not (answers := Workspace(workspace).answers()):
            raise KgbuildError(f"{workspace} has no triplets. Run `kgbuild generate` first.")
        return {"concepts": write_answers(Path(output), answers.values())}
    Workspace(workspace).require_notes()
    if format == "jsonl":
        return exports.write_notes(Workspace(workspace), Path(output))
    with Workspace.writing(workspace) as opened, exports.graphs(opened, neo4j, folds) as notes:
        if format == "pyg":
            return exports.write_subgraphs(notes, Path(output), max_edges)
        from kgbuild.graph.networks import write_graphml

        return write_graphml(Path(output), (each.graph for each in notes))


def load_subgraphs(path: StrPath) -> "SubgraphDataset":
    """An export as a PyTorch Geometric dataset. Its `networkx(i)` gives a networkx graph."""
    from kgbuild.graph.dataset import SubgraphDataset

    return SubgraphDataset(path)


def classify(subgraphs: StrPath, output: StrPath, model: StrPath | None = None) -> Summary:
    """Runs the classifier on an export alone, and writes one JSON line for each pair."""
    from kgbuild.json_lines import write_lines
    from kgbuild.models import BUNDLED
    from kgbuild.models.prediction import classify_export

    return {"pairs": write_lines(Path(output), classify_export(Path(subgraphs), model or BUNDLED))}


def train(workspace: StrPath, output: StrPath, system: str = "gnn", **options: Any) -> Summary:
    """Trains a model on the workspace's gold links. `options` are those of `TrainingOptions`."""
    from kgbuild.models import learning

    _one_of("system", system, ("gnn",))
    return learning.train(Workspace(workspace), Path(output), TrainingOptions(**options))


def evaluate(workspace: StrPath, model: StrPath | None = None) -> Summary:
    """Scores a model on the gold pairs, and the linker on gold CUIs if the notes have any."""
    from kgbuild.linking.scores import score_workspace
    from kgbuild.models import learning

    opened = Workspace(workspace)
    linking = score_workspace(opened)
    if linking and not any(linked.note.links for linked in opened.all_notes()):
        return linking
    return {**learning.evaluate(opened, model), **linking}


def status(workspace: StrPath) -> Summary:
    """What is done, stale or dropped, and how much of the notes each source covers."""
    from kgbuild.views import status as view

    return view.status(Workspace(workspace))


def build(
    notes: Paths | None,
    workspace: StrPath,
    knowledge: StrPath | None = None,
    *,
    endpoint: str | None = None,
    model: StrPath | None = None,
    neo4j: str | None = None,
    triplets: StrPath | None = None,
    linker: str | None = None,
    overrides: StrPath | None = None,
    **options: Any,
) -> Summary:
    """`link`, `generate` (or a file of triplets), `predict`, and `merge` if given a database."""
    EndpointOptions(**options)
    done = {
        "link": link(notes, workspace, knowledge, model=model, linker=linker, overrides=overrides)
    }
    if triplets or not endpoint:
        done["triplets"] = _adopt(workspace, triplets)
    if endpoint:
        done["generate"] = generate(workspace, endpoint, **options)
    done["predict"] = predict(workspace)
    if neo4j:
        done["merge"] = merge(workspace, neo4j)
    # The generated graph has arrived since `link` reported on it.
    done["link"]["graphs"] = status(workspace)["graphs"]
    return done


def demo(workspace: StrPath | None = None) -> Summary:
    """The sample notes through every stage that needs no server, and a patient's timeline."""
    from kgbuild.graph.merged import predicted_graphs
    from kgbuild.knowledge.pack import STARTER
    from kgbuild.views.timeline import moments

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
        note, graph, _ = min(predicted_graphs(Workspace(folder)))
    timeline = {"patient_id": note.patient_id, "text": note.text, "moments": moments(graph)}
    return {**done, "timeline": timeline}
