"""The train and evaluate stages: the only two that read the labels of gold links."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

from kgbuild import files, models, progress
from kgbuild.errors import KgbuildError
from kgbuild.graph.merged import Sources
from kgbuild.models.prediction import choice, judge, model_of
from kgbuild.options import TrainingOptions
from kgbuild.records import Note, NoteGraph
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.pairs import gold_labels, gold_pairs, require_known_labels
from kgbuild.temporal.scores import given_pairs
from kgbuild.workspace import Workspace

log = logging.getLogger(__name__)


def labelled(workspace: Workspace) -> list[tuple[Note, NoteGraph]]:
    workspace.require_notes()
    sources = Sources(workspace.answers())
    data = [(n.note, sources.graph(n)) for n in workspace.all_notes() if n.note.links]
    if not data:
        raise KgbuildError(f"No note in {workspace.path} has gold links. Link annotated notes.")
    for note, _ in data:
        require_known_labels(note)
    return data


def _summary(notes: list[Note]) -> dict[str, Any]:
    return {
        "notes": len(notes),
        "pairs": sum(len(gold_pairs(note)) for note in notes),
        "contradictory_notes": sorted(n.note_id for n in notes if Closure(n.links).contradictory),
    }


def _text_digest(note: Note) -> str:
    return files.digest(note.text)[:10]


def train(workspace: Workspace, output: Path, options: TrainingOptions) -> dict[str, Any]:
    data = labelled(workspace)
    notes = [note for note, _ in data]
    summary = _summary(notes)
    with files.new_folder(output, "model") as folder:
        from kgbuild.models.gnn import training

        encoder = Path(options.encoder)
        record = {
            **{key: value for key, value in vars(options).items() if key != "encoder"},
            **{key: summary[key] for key in ("notes", "pairs")},
            "text_digests": " ".join(sorted(map(_text_digest, notes))),
        }
        name = str(encoder.resolve()) if encoder.is_dir() else options.encoder
        training.train(data, options).save(folder, name, record)
    return summary


def evaluate(workspace: Workspace, name: files.StrPath | None) -> dict[str, Any]:
    data = labelled(workspace)
    name = model_of(workspace, name)["name"]
    seen = set(models.describe(name)["training"]["text_digests"].split())
    if familiar := sum(_text_digest(note) in seen for note, _ in data):
        log.warning("The model was trained on %d of these notes, which flatters it.", familiar)
    model, outcomes = models.load(name), Counter[tuple[str, str]]()
    for note, graph in progress.track(data, "Evaluating", len(data)):
        labels = gold_labels(note)
        _, probabilities = judge(model, graph, gold_pairs(note))
        outcomes.update(
            (labels[pair], choice(pair, p).relation) for pair, p in probabilities.items()
        )
    golds = Counter(gold for gold, _ in outcomes.elements())
    ((commonest, _),) = golds.most_common(1)
    majority = given_pairs(Counter({(gold, commonest): n for gold, n in golds.items()}))
    return {
        **_summary([note for note, _ in data]),
        "notes_seen_in_training": familiar,
        "given_pairs": given_pairs(outcomes),
        "majority": {"label": commonest, **{k: majority[k] for k in ("macro_f1", "accuracy")}},
    }
