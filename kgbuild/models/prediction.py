"""The predict stage: draft the patient graph, classify pairs on their subgraphs, reconcile."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kgbuild import files, models, progress
from kgbuild.errors import KgbuildError
from kgbuild.graph.export import export_manifest, read_export
from kgbuild.graph.merged import Sources
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.linking.stage import Finder
from kgbuild.models.layout import Layout
from kgbuild.models.readings import Readings
from kgbuild.records import Link, LinkedNote, Mention, NoteGraph, Patient, Prediction
from kgbuild.temporal import patients
from kgbuild.temporal.calendar import stated_order, stated_spans
from kgbuild.temporal.labels import Scheme
from kgbuild.temporal.pairs import asked_pairs, candidate_pairs, candidate_places, in_one_story
from kgbuild.temporal.timeline import Odds, reconcile
from kgbuild.workers import Workers, locally
from kgbuild.workspace import Workspace

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from kgbuild.models.model import Model
    from kgbuild.models.readers import Judged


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


def _load(chosen: dict[str, str]) -> "Model":
    if models.describe(chosen["name"])["digest"] != chosen["digest"]:
        raise KgbuildError(f"{chosen['name']} is not the same model everywhere, or changed midway.")
    return models.load(chosen["name"])


def _has_encoder(chosen: dict[str, str]) -> bool:
    return "encoder" in models.describe(chosen["name"]).get("parts", ())


def _tag(chosen: dict[str, str], text: str) -> Sequence[Mention]:
    """A model with no encoder of its own borrows the bundled one's."""
    model = _load(chosen) if _has_encoder(chosen) else models.load(models.BUNDLED)
    reader: Any = model.parts["encoder"]
    return reader.find(text)  # type: ignore[no-any-return]


def _read(chosen: dict[str, str], linked: LinkedNote) -> bytes:
    """A raw note asks for no pairs, so its candidates are all that `predict` will score."""
    if not _has_encoder(chosen):
        return b""
    text, mentions = linked.note.text, linked.note.mentions
    places = candidate_places(text, mentions, linked.anchors)
    return _load(chosen).parts["encoder"].read(Layout(text, mentions), places).tobytes()


def finder_of(chosen: dict[str, str], reading: bool = False) -> Finder:
    read = partial(_read, chosen) if reading else None
    return Finder(partial(_tag, chosen), chosen["digest"], read)


def timeline_of(
    linked: LinkedNote, graph: NoteGraph, judged: "Judged", usual: "NDArray[Any]", scheme: Scheme
) -> tuple[Link, ...]:
    """`judged` starts with the note's candidate pairs."""
    pairs, spans = candidate_pairs(graph), stated_spans(linked)
    odds = Odds(
        pairs,
        judged.related[: len(pairs)] * in_one_story(linked, pairs),
        judged.labels[: len(pairs)],
        usual[: len(pairs)],
    )
    return reconcile(
        graph.mentions, odds, scheme, spans, stated_order(graph.mentions, linked.ties, spans)
    )


def predict_note(
    model: "Model", linked: LinkedNote, graph: NoteGraph, inputs: str = "", reading: bytes = b""
) -> Prediction:
    asked, draft = asked_pairs(linked.note), model.draft(graph)
    rows = {pair: row for row, pair in enumerate(dict.fromkeys((*candidate_pairs(graph), *asked)))}
    cut = subgraphs(graph._replace(draft=draft), list(rows))
    known = [np.frombuffer(reading, np.float32).reshape(len(rows), -1)] if reading else []
    judged = model.classify(cut, *known)
    return Prediction(
        graph.note_id,
        inputs,
        draft,
        tuple(model.answers(cut, judged, [rows[pair] for pair in asked])),
        timeline_of(linked, graph, judged, model.usual(cut), model.scheme),
        model.scheme.intervals,
        model.to_document(graph),
    )


def predict_notes(
    chosen: dict[str, str], notes: Sequence[tuple[LinkedNote, NoteGraph, str, bytes]]
) -> list[Prediction]:
    """This is what a worker runs."""
    model = _load(chosen) if notes else None
    return [predict_note(model, *each) for each in notes if model]


def predict(
    workspace: Workspace,
    name: files.StrPath | None = None,
    workers: Workers = locally,
    readings: Readings | None = None,
) -> dict[str, int]:
    """Predicts what is missing or stale, and commits each shard as it is finished."""
    workspace.require_notes()
    last, chosen = workspace.settings.get("model"), model_of(workspace, name)
    workspace.settings["model"], changed = chosen, chosen != last
    shards = [s for s in workspace.shards() if not workspace.is_settled(s, chosen["digest"])]
    sources, counts = Sources(workspace.answers() if shards else {}), Counter(predicted=0)

    characters = sum(workspace.unpredicted_characters(shard, changed) for shard in shards)

    def reading(linked: LinkedNote) -> bytes:
        return readings.take(linked, chosen["digest"]) if readings else b""

    def tasks() -> Iterator[tuple[tuple[int, list[LinkedNote]], tuple[Any, ...]]]:
        for shard in shards:
            notes, old = workspace.notes(shard), workspace.predictions(shard)
            wanted = ((linked, sources.inputs(linked, chosen["digest"])) for linked in notes)
            done = {prediction.inputs for prediction in old.values()}
            due = [(x, sources.graph(x), own, reading(x)) for x, own in wanted if own not in done]
            yield (shard, notes), (chosen, due)

    results = workers(predict_notes, tasks(), characters)
    for (shard, notes), new in progress.track(results, "Predicting", len(shards)):
        made = {**workspace.predictions(shard), **{each.note_id: each for each in new}}
        if new:
            workspace.put_predictions(shard, list(made.values()))
        old = workspace.patients(shard)
        timelines = [record.patient for record in _records(notes, made, old)]
        if timelines != list(old.values()):
            workspace.put_patients(shard, timelines)
        counts.update(predicted=len(new))
        workspace.settle(shard, chosen["digest"])
        workspace.commit()
    return {**counts, "unchanged": workspace.note_count() - counts["predicted"]}


class Record(NamedTuple):
    """A patient's notes, each with its prediction if that is up to date, and their timeline."""

    entries: list[patients.Entry]
    patient: Patient


def _records(
    notes: Sequence[LinkedNote], made: dict[str, Prediction], stored: dict[str, Patient]
) -> Iterator[Record]:
    for patient_id, own in groupby(notes, lambda linked: linked.note.patient_id):
        entries = [(linked, made.get(linked.note.note_id)) for linked in own]
        old = stored.get(patient_id)
        yield Record(
            entries,
            old if old and old.inputs == patients.inputs(entries) else patients.timeline(entries),
        )


def freshness(
    workspace: Workspace,
) -> Iterator[tuple[int, list[LinkedNote], dict[str, Prediction], int]]:
    """For each shard: its notes, the predictions that are up to date, and how many are stale."""
    sources, model = Sources(workspace.answers()), model_of(workspace)["digest"]
    for shard in workspace.shards():
        notes, made = workspace.notes(shard), workspace.predictions(shard)
        wanted = {sources.inputs(linked, model) for linked in notes}
        fresh = {note_id: each for note_id, each in made.items() if each.inputs in wanted}
        yield shard, notes, fresh, len(made) - len(fresh)


def records(workspace: Workspace) -> Iterator[Record]:
    """Whatever exists so far, less stale predictions, which may name mentions that have gone."""
    for shard, notes, fresh, _ in freshness(workspace):
        yield from _records(notes, fresh, workspace.patients(shard))


def classify_export(path: Path, name: files.StrPath) -> Iterator[dict[str, Any]]:
    total = len(export_manifest(path)["pairs_per_note"])
    model = models.load(name)
    for note in progress.track(read_export(path), "Classifying", total):
        ids = {"note_id": note.note_id, "patient_id": note.patient_id}
        for answer in model.answers(note, model.classify(note), range(len(note.pairs))):
            yield {**ids, **answer._asdict()}
