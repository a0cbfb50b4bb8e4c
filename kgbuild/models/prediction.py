"""The predict stage: draft the patient graph, classify pairs on their subgraphs, reconcile."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kgbuild import files, models, progress
from kgbuild.errors import KgbuildError
from kgbuild.graph.export import export_manifest, read_export
from kgbuild.graph.merged import Sources
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.records import Link, LinkedNote, NoteGraph, Pair, Prediction
from kgbuild.temporal.labels import LABELS
from kgbuild.temporal.pairs import asked_pairs, candidate_pairs
from kgbuild.temporal.timeline import reconcile
from kgbuild.workspace import Workspace


def choice(pair: Pair, probabilities: Sequence[float]) -> Link:
    best = max(probabilities)
    return Link(*pair, LABELS[list(probabilities).index(best)], round(best, 4))


def judge(
    model: models.Model, graph: NoteGraph, pairs: Sequence[Pair]
) -> tuple[tuple[Link, ...], dict[Pair, Sequence[float]]]:
    """The draft, and each pair's probabilities given it."""
    draft = model.draft(graph)
    probabilities = model.classify(subgraphs(graph._replace(draft=draft), pairs))
    return draft, dict(zip(pairs, probabilities, strict=True))


def model_of(workspace: Workspace, name: files.StrPath | None = None) -> dict[str, str]:
    """The name and digest of the model given, else of the last one used, else of the bundled."""
    last = workspace.settings.get("model")
    if name is None:
        name = last["name"] if last else models.BUNDLED
    elif str(name) != models.BUNDLED:
        name, last = Path(name).resolve(), None
    try:
        return {"name": str(name), "digest": models.describe(str(name))["digest"]}
    except KgbuildError:
        # What a model predicted stays good after its folder has gone.
        if last:
            return dict(last)
        raise


def current(workspace: Workspace) -> Iterator[tuple[LinkedNote, Prediction | None, bool]]:
    """Each note, with its prediction if that is up to date, and whether it has a stale one."""
    sources, model = Sources(workspace.answers()), model_of(workspace)["digest"]
    for shard in workspace.shards():
        predictions = workspace.predictions(shard)
        for linked in workspace.notes(shard):
            made = predictions.get(linked.note.note_id)
            stale = made is not None and made.inputs != sources.inputs(linked, model)
            yield linked, None if stale else made, stale


def predict(workspace: Workspace, name: files.StrPath | None = None) -> dict[str, int]:
    """Predicts what is missing or stale, and commits each shard as it is finished."""
    workspace.require_notes()
    chosen = workspace.settings["model"] = model_of(workspace, name)
    sources, model = Sources(workspace.answers()), None
    counts = {"predicted": 0, "unchanged": 0}
    with progress.bar("Predicting", workspace.note_count()) as step:
        for shard in workspace.shards():
            old, new = workspace.predictions(shard), {}
            for linked in workspace.notes(shard):
                note_id, inputs = linked.note.note_id, sources.inputs(linked, chosen["digest"])
                if note_id not in old or old[note_id].inputs != inputs:
                    model = model or models.load(chosen["name"])
                    new[note_id] = _predict_note(model, linked, sources.graph(linked), inputs)
                counts["predicted" if note_id in new else "unchanged"] += 1
                step("")
            if new:
                workspace.put_predictions(shard, list({**old, **new}.values()))
                workspace.commit()
    return counts


def _predict_note(
    model: models.Model, linked: LinkedNote, graph: NoteGraph, inputs: str
) -> Prediction:
    asked = asked_pairs(linked.note)
    wanted = dict.fromkeys((*candidate_pairs(graph.mentions), *asked))
    draft, probabilities = judge(model, graph, list(wanted))
    answers = tuple(choice(pair, probabilities[pair]) for pair in asked)
    return Prediction(
        graph.note_id, inputs, draft, answers, reconcile(graph.mentions, probabilities)
    )


def classify_export(path: Path, name: files.StrPath) -> Iterator[dict[str, Any]]:
    total = len(export_manifest(path)["pairs_per_note"])
    model = models.load(name)
    for note in progress.track(read_export(path), "Classifying", total):
        for subgraph, probabilities in zip(note.pairs, model.classify(note), strict=True):
            pair = Pair(note.mentions[subgraph.source].id, note.mentions[subgraph.target].id)
            ids = {"note_id": note.note_id, "patient_id": note.patient_id}
            yield {**ids, **choice(pair, probabilities)._asdict()}
