"""Training a model, and finding out how well and why it answers."""

from pathlib import Path
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.files import StrPath
from kgbuild.options import SYSTEMS, TrainingOptions, one_of
from kgbuild.pipeline.arguments import Summary
from kgbuild.workspace import Workspace


def classify(subgraphs: StrPath, output: StrPath, model: StrPath | None = None) -> Summary:
    """Runs the classifier on an export alone, and writes one JSON line for each pair."""
    from kgbuild.json_lines import write_lines
    from kgbuild.models import BUNDLED
    from kgbuild.models.prediction import classify_export

    return {"pairs": write_lines(Path(output), classify_export(Path(subgraphs), model or BUNDLED))}


def train(workspace: StrPath, output: StrPath, system: str = "gnn", **options: Any) -> Summary:
    """Trains a model on the workspace's gold links. `options` are those of `TrainingOptions`."""
    from kgbuild.models.corpus import Corpus

    one_of("system", system, SYSTEMS)
    chosen, opened = TrainingOptions(**options), Workspace(workspace)
    corpus = Corpus.of(opened)
    from kgbuild.models import training

    return training.train(corpus, Path(output), system, chosen)


def _ablate(
    opened: Workspace, train: StrPath | None, system: str, seeds: int, options: TrainingOptions
) -> Summary:
    from kgbuild.models import ablation
    from kgbuild.models.corpus import Corpus

    own = Corpus.of(opened)
    taught, tested = (Corpus.of(Workspace(train)), own) if train else (own, None)
    return {"ablation": ablation.ablate(taught, tested, system, options, seeds, opened.checkpoint)}


def evaluate(
    workspace: StrPath,
    model: StrPath | None = None,
    *,
    output: StrPath | None = None,
    ablate: bool = False,
    train: StrPath | None = None,
    system: str | None = None,
    seeds: int = 3,
    **options: Any,
) -> Summary:
    """Scores a model on the gold, and the linker on any gold CUIs. `output` is a page with plots.

    `ablate` trains variants instead, on the workspace `train` or else by cross-validation, with the
    `options` of `TrainingOptions`. Their `system` is by default the model's.
    """
    from kgbuild import models
    from kgbuild.linking.scores import score_workspace
    from kgbuild.models import evaluation, prediction

    opened = Workspace(workspace)
    if train and not ablate:
        raise KgbuildError("--train is for --ablate.")
    if ablate:
        system = system or models.describe(prediction.model_of(opened, model)["name"])["system"]
        one_of("system", system, SYSTEMS)
        scores = _ablate(opened, train, system, seeds, TrainingOptions(**options))
    else:
        scores = score_workspace(opened)
        if not scores or any(linked.note.links for linked in opened.all_notes()):
            scores = {**evaluation.evaluate(opened, model), **scores}
    if output:
        from kgbuild.views.report import write_report

        write_report(Path(output), scores)
    return scores


def explain(
    workspace: StrPath, note: str, source: str, target: str, model: StrPath | None = None
) -> Summary:
    """Why a pair of a note's mentions gets its label: the sentences, edges and words."""
    from kgbuild.models import explanation
    from kgbuild.records import Pair

    return explanation.explain(Workspace(workspace), note, Pair(source, target), model)
