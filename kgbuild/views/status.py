"""What is done in a workspace, what is stale and what was dropped."""

from collections import Counter
from typing import Any

from kgbuild.errors import KgbuildError
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.stage import PENDING
from kgbuild.models.prediction import freshness, model_of
from kgbuild.views.coverage import Coverage
from kgbuild.workspace import Workspace


def _pack_state(settings: dict[str, Any]) -> str:
    linking = settings["linking"]
    try:
        same = Pack.named(linking["pack"]).digest == linking["pack_digest"]
    except KgbuildError:
        return "missing"
    return "current" if same and PENDING not in settings else "changed: run link"


def status(workspace: Workspace) -> dict[str, Any]:
    answers = workspace.answers()
    coverage, predictions = Coverage(), Counter(done=0, stale=0, missing=0)
    for _, notes, fresh, stale in freshness(workspace):
        for linked in notes:
            coverage.add(linked)
        predictions.update(done=len(fresh), stale=stale, missing=len(notes) - len(fresh) - stale)
    linking = workspace.settings.get("linking")
    return {
        **coverage.report(answers),
        "pack": linking and {"name": linking["pack"], "state": _pack_state(workspace.settings)},
        "generated": {
            "done": len(answers),
            "remaining": len(coverage.concepts.keys() - answers.keys()),
            "triplets": sum(len(answer.triplets) for answer in answers.values()),
            "models": sorted({answer.model for answer in answers.values()}),
        },
        "model": model_of(workspace)["name"],
        "predictions": dict(predictions),
        "dropped_by_last_link": workspace.settings.get("skipped", {}),
        "set_aside_by_last_link": workspace.settings.get("set_aside", []),
    }
