"""What is done in a workspace, what is stale and what was dropped."""

from collections import Counter
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.knowledge.pack import Pack
from kgbuild.models.prediction import current, model_of
from kgbuild.views.coverage import Coverage
from kgbuild.workspace import Workspace


def _pack_state(linking: dict[str, Any]) -> str:
    try:
        same = Pack.named(linking["pack"]).digest == linking["pack_digest"]
    except KgbuildError:
        return "missing"
    return "current" if same else "changed: run link"


def status(workspace: Workspace) -> dict[str, Any]:
    answers = workspace.answers()
    coverage, predictions = Coverage(answers), Counter(done=0, stale=0, missing=0)
    for linked, made, stale in current(workspace):
        coverage.add(linked)
        predictions["done" if made else "stale" if stale else "missing"] += 1
    linking = workspace.settings.get("linking")
    return {
        **coverage.report(),
        "pack": linking and {"name": linking["pack"], "state": _pack_state(linking)},
        "generated": {
            "done": len(answers),
            "remaining": len(coverage.concepts - answers.keys()),
            "triplets": sum(len(answer.triplets) for answer in answers.values()),
            "models": sorted({answer.model for answer in answers.values()}),
        },
        "model": model_of(workspace)["name"],
        "predictions": dict(predictions),
        "dropped_by_last_link": workspace.settings.get("skipped", {}),
    }
