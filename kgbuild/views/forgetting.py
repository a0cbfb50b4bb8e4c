"""Removing a patient from a workspace and its caches."""

import shutil
from pathlib import Path

from kgbuild.linking.linker import TERM
from kgbuild.triplets.cache import remove_replies
from kgbuild.workspace import Workspace


def forget(workspace: Workspace, patient_id: str) -> dict[str, int]:
    """The caches go first, so that a run which is stopped can be repeated."""
    shard = workspace.shard_of(patient_id)
    notes = workspace.notes(shard)
    kept = [linked for linked in notes if linked.note.patient_id != patient_id]
    if len(kept) == len(notes):
        return {"notes": 0, "concepts": 0, "replies": 0}
    theirs, others, answers = dict[str, str](), dict[str, str](), workspace.answers()
    for linked in workspace.all_notes():
        own = theirs if linked.note.patient_id == patient_id else others
        own.update((g.concept.id, g.concept.name) for g in linked.groundings if g.concept)
    if not workspace.settings.get("terms"):
        # Words that no note has any more may be from an earlier version of one of theirs.
        theirs.update((c, answer.name) for c, answer in answers.items() if c.startswith(f"{TERM}:"))
    gone = theirs.keys() - others.keys()
    names = {theirs[concept] for concept in gone} - set(others.values())
    folders = [workspace.replies, *map(Path, workspace.settings.get("caches", ()))]
    replies = sum(remove_replies(folder, names) for folder in folders)
    shutil.rmtree(workspace.checkpoint, ignore_errors=True)
    workspace.put_answers(
        {concept: answer for concept, answer in answers.items() if concept not in gone}
    )
    workspace.put_notes(shard, kept)
    workspace.settings.pop("set_aside", None)  # These name notes.
    return {
        "notes": len(notes) - len(kept),
        "concepts": len(gone & answers.keys()),
        "replies": replies,
    }
