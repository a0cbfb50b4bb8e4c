"""From notes to a workspace with timelines."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgbuild import files
from kgbuild.errors import NotesSetAside
from kgbuild.files import StrPath
from kgbuild.options import EndpointOptions, ReadingOptions, one_of
from kgbuild.pipeline.arguments import Paths, Summary, paths_of
from kgbuild.records import LinkedNote
from kgbuild.workers import Workers, locally, workers
from kgbuild.workspace import Workspace

if TYPE_CHECKING:
    from kgbuild.models.readings import Readings

log = logging.getLogger(__name__)


def _link(
    notes: Paths | None,
    workspace: StrPath,
    choices: tuple[StrPath | None, str | None, StrPath | None],
    model: StrPath | None,
    reading: ReadingOptions,
    work: Workers = locally,
    readings: "Readings | None" = None,
) -> Callable[[], Summary]:
    """Its summary can wait for the generated graph, on which it also reports."""
    from kgbuild.knowledge.pack import STARTER
    from kgbuild.linking import stage
    from kgbuild.models.prediction import finder_of, model_of
    from kgbuild.notes.spool import spooled
    from kgbuild.triplets.stage import reground
    from kgbuild.views.coverage import Coverage

    with (
        spooled(paths_of(notes), reading) as arriving,
        Workspace.writing(workspace, create=bool(arriving)) as opened,
    ):
        settings = opened.settings
        settings["model"] = model_of(opened, model)
        linker = stage.choose(opened, *choices)
        if settings["linking"]["pack"] == STARTER and choices[0] is None:
            log.info(
                "Using the starter pack (HPO and the sample graph). --knowledge names another."
            )
        dropped = {"skipped": dict(+arriving.skipped), "set_aside": arriving.problems}
        if arriving:
            settings.update(dropped)
        coverage, digest = Coverage(), settings["model"]["digest"]

        def report(linked: LinkedNote, scores: bytes) -> None:
            coverage.add(linked)
            if readings:
                readings.put(linked, digest, scores)

        finder = finder_of(settings["model"], reading=bool(readings))
        counts = stage.link(opened, arriving, not arriving, finder, work, report)
        if settings.pop(stage.PENDING, None) is not None:
            reground(opened, linker)
    return lambda: {**counts, **coverage.report(Workspace(workspace).answers()), **dropped}


def _unless_set_aside(summary: Summary, problems: list[str]) -> Summary:
    if problems:
        raise NotesSetAside(problems, summary)
    return summary


def link(
    notes: Paths | None,
    workspace: StrPath,
    knowledge: StrPath | None = None,
    *,
    model: StrPath | None = None,
    linker: str | None = None,
    overrides: StrPath | None = None,
    **options: Any,
) -> Summary:
    """Reads notes into a workspace, finds their mentions if none are given, and links the events.

    `options` are those of `ReadingOptions`. Raises `NotesSetAside` once the good notes are done.
    """
    choices = knowledge, linker, overrides
    summary = _link(notes, workspace, choices, model, ReadingOptions(**options))()
    return _unless_set_aside(summary, summary["set_aside"])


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


def merge(workspace: StrPath, neo4j: str, primekg: str | None = None) -> Summary:
    """Merges the curated, generated and patient graphs in Neo4j.

    `primekg` is "used", for the neighbourhoods in use, or "all". The workspace remembers it.
    """
    from kgbuild import progress
    from kgbuild.graph import database, merged, merging
    from kgbuild.knowledge.neighbourhoods import Neighbourhoods
    from kgbuild.linking.stage import unchanged
    from kgbuild.models import prediction

    one_of("part of PrimeKG", primekg or "used", ("used", "all"))
    with Workspace.writing(workspace, wait=True) as opened:
        opened.require_notes()
        settings = opened.settings
        settings["primekg"] = primekg or settings.get("primekg", "used")
        whole = Neighbourhoods(unchanged(opened).pack) if settings["primekg"] == "all" else None
        with database.connect(neo4j, opened.id) as connected:
            # Before anything is sent, so that `forget` knows of it even if this run is killed.
            settings["databases"] = sorted({*settings.get("databases", ()), neo4j})
            opened.commit()
            prediction.predict(opened)
            notes = progress.track(merged.predicted_graphs(opened), "Merging", opened.note_count())
            return merging.merge(connected, merged.by_patient(notes), whole)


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
    ray: str | None = None,
    **options: Any,
) -> Summary:
    """`link`, `generate` (or a file of triplets), `predict`, and `merge` if given a database.

    `options` are those of `ReadingOptions` and `EndpointOptions`. `ray` is a cluster's address.
    """
    from kgbuild.models import prediction, readings

    reading = ReadingOptions(**{name: options.pop(name, None) for name in vars(ReadingOptions())})
    EndpointOptions(**options)
    choices, done = (knowledge, linker, overrides), dict[str, Summary]()
    with workers(ray) as work, readings.kept() as kept:
        link_summary = _link(notes, workspace, choices, model, reading, work, kept)
        if triplets or not endpoint:
            done["triplets"] = _adopt(workspace, triplets)
        if endpoint:
            done["generate"] = generate(workspace, endpoint, **options)
        with Workspace.writing(workspace) as opened:
            done["predict"] = prediction.predict(opened, None, work, kept)
    if neo4j:
        done["merge"] = merge(workspace, neo4j)
    done = {"link": link_summary(), **done}
    return _unless_set_aside(done, done["link"]["set_aside"])
