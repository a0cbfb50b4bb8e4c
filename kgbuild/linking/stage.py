"""The link stage: notes into a workspace, each with its concepts and its part of PrimeKG."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from kgbuild import files, progress
from kgbuild.errors import KgbuildError
from kgbuild.knowledge.neighbourhoods import Neighbourhoods, same_as
from kgbuild.knowledge.pack import STARTER, Pack
from kgbuild.linking.linker import Linker
from kgbuild.linking.overrides import read_overrides
from kgbuild.mentions.lookup import find_mentions
from kgbuild.records import Knowledge, LinkedNote, Note
from kgbuild.workspace import Workspace


def choose(
    workspace: Workspace,
    knowledge: files.StrPath | None = None,
    kind: str | None = None,
    overrides: files.StrPath | None = None,
) -> tuple[Linker, bool]:
    """The linker, from these choices and the workspace's earlier ones, and whether it is new."""
    old = workspace.settings.get("linking", {})
    name = old.get("pack", STARTER)
    if knowledge is not None:
        name = STARTER if str(knowledge) == STARTER else str(Path(knowledge).resolve())
    pack = Pack.named(name)
    new = {
        "pack": name,
        "pack_digest": pack.digest,
        "linker": kind or old.get("linker", "kgbuild"),
        "overrides": read_overrides(Path(overrides)) if overrides else old.get("overrides", {}),
    }
    workspace.settings["linking"] = new
    changed = bool(old) and _fingerprint(old) != _fingerprint(new)
    return Linker(pack, new["linker"], new["overrides"]), changed


def unchanged(workspace: Workspace, knowledge: files.StrPath | None = None) -> Linker:
    """The linker that the notes were linked with."""
    linker, changed = choose(workspace, knowledge)
    if changed:
        raise KgbuildError(
            f"This is not the pack that {workspace.path} was linked with. Run `kgbuild link -w "
            f"{workspace.path} --knowledge {workspace.settings['linking']['pack']}` first."
        )
    return linker


def _fingerprint(choices: dict[str, Any]) -> str:
    return files.digest({key: value for key, value in choices.items() if key != "pack"})


def link_note(note: Note, linker: Linker, curated: Neighbourhoods, digest: str) -> LinkedNote:
    if not note.annotated:
        note = note._replace(mentions=find_mentions(note.text, linker.is_name))
    linked = linker.link_note(note.text, note.mentions)
    groundings = tuple(each.grounding for each in linked)
    knowledge = Knowledge.union([same_as(groundings), curated.of_events([x.rows for x in linked])])
    return LinkedNote(note, groundings, knowledge, digest)


def link(
    workspace: Workspace,
    notes: Sequence[Note],
    linker: Linker,
    again: bool,
    report: Callable[[LinkedNote], None],
) -> Counter[str]:
    """Adds or updates `notes`. With `again`, the notes that are there already are linked anew."""
    choices = _fingerprint(workspace.settings["linking"])
    curated = Neighbourhoods(linker.pack)
    arriving = defaultdict(list)
    for note in notes:
        arriving[workspace.shard_of(note.patient_id)].append(note)
    ids = {note.note_id for note in notes}
    stored = {shard: workspace.note_ids(shard) for shard in workspace.shards()}
    # A note that has changed patient is also in a shard that nothing arrives at.
    shards = {*arriving, *(s for s in stored if again or not ids.isdisjoint(stored[s]))}
    counts = Counter(linked=0, unchanged=0)
    for shard in progress.track(sorted(shards), "Linking", len(shards)):
        old = {linked.note.note_id: linked for linked in workspace.notes(shard)}
        new = {note_id: linked for note_id, linked in old.items() if note_id not in ids}
        staying = [_as_given(linked.note) for linked in new.values()] if again else []
        for note in [*staying, *arriving[shard]]:
            digest = files.digest(note, choices)
            same = note.note_id in old and old[note.note_id].digest == digest
            new[note.note_id] = (
                old[note.note_id] if same else link_note(note, linker, curated, digest)
            )
            counts["unchanged" if same else "linked"] += 1
            report(new[note.note_id])
        if new != old:
            workspace.put_notes(shard, list(new.values()))
    return counts


def _as_given(note: Note) -> Note:
    return note if note.annotated else note._replace(mentions=())
