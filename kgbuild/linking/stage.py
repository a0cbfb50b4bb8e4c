"""The link stage: notes into a workspace, each with its concepts and its part of PrimeKG."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from kgbuild import files, progress
from kgbuild.errors import KgbuildError
from kgbuild.knowledge.neighbourhoods import Neighbourhoods, same_as
from kgbuild.knowledge.pack import STARTER, Pack
from kgbuild.linking.linker import Linker
from kgbuild.linking.overrides import read_overrides
from kgbuild.mentions.finding import find_mentions
from kgbuild.mentions.ties import interpreted
from kgbuild.notes.spool import Spool
from kgbuild.records import Knowledge, LinkedNote, Mention, Note
from kgbuild.workers import Workers
from kgbuild.workspace import Workspace

# In a workspace's settings: the shards that a change of pack or linker has yet to reach.
PENDING = "relinking"


class Finder(NamedTuple):
    """What tags a raw note's mentions, and a fingerprint of it.

    `read` gives whatever else it can cheaply say of the note that it has just tagged.
    """

    tag: Callable[[str], Sequence[Mention]]
    digest: str
    read: Callable[[LinkedNote], bytes] | None = None


def choose(
    workspace: Workspace,
    knowledge: files.StrPath | None = None,
    kind: str | None = None,
    overrides: files.StrPath | None = None,
) -> Linker:
    """The linker, from these choices and the workspace's earlier ones."""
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
    if old and _fingerprint(old) != _fingerprint(new):
        workspace.settings[PENDING] = workspace.shards()
    return _tools(json.dumps(new))[0]


@lru_cache(maxsize=1)
def _tools(choices: str) -> tuple[Linker, Neighbourhoods]:
    """Made once in each process."""
    chosen = json.loads(choices)
    pack = Pack.named(chosen["pack"])
    if pack.digest != chosen["pack_digest"]:
        raise KgbuildError(
            f"{chosen['pack']} is not the same pack everywhere. Copy it to each node."
        )
    return Linker(pack, chosen["linker"], chosen["overrides"]), Neighbourhoods(pack)


def unchanged(workspace: Workspace, knowledge: files.StrPath | None = None) -> Linker:
    """The linker that the notes were linked with."""
    linker = choose(workspace, knowledge)
    if PENDING in workspace.settings:
        raise KgbuildError(
            f"This is not the pack that {workspace.path} was linked with. Run `kgbuild link -w "
            f"{workspace.path} --knowledge {workspace.settings['linking']['pack']}` first."
        )
    return linker


def _fingerprint(choices: dict[str, Any]) -> str:
    return files.digest({key: value for key, value in choices.items() if key != "pack"})


def link_notes(
    choices: str, finder: Finder, notes: Sequence[tuple[Note, str]]
) -> list[tuple[LinkedNote, bytes]]:
    """Each note comes with its digest. This is what a worker runs."""
    linker, curated = _tools(choices)
    done = []
    for note, digest in notes:
        if not note.annotated:
            found = find_mentions(note.text, finder.tag(note.text), linker.type_of, note.date_order)
            note = note._replace(mentions=found)
        linked = linker.link_note(note.text, note.mentions, not note.annotated)
        groundings = tuple(each.grounding for each in linked)
        knowledge = Knowledge.union(
            [same_as(groundings), curated.of_events([x.rows for x in linked])]
        )
        whole = interpreted(LinkedNote(note, groundings, knowledge, digest))
        done.append((whole, finder.read(whole) if finder.read and not note.annotated else b""))
    return done


def link(
    workspace: Workspace,
    arriving: Spool,
    again: bool,
    finder: Finder,
    workers: Workers,
    report: Callable[[LinkedNote, bytes], None],
) -> Counter[str]:
    """Adds or updates notes, a shard at a commit. With `again`, those already there are redone."""
    settings = workspace.settings
    choices, fingerprint = json.dumps(settings["linking"]), _fingerprint(settings["linking"])
    known = sum(
        note_id in arriving for s in workspace.shards() for note_id in workspace.note_ids(s)
    )
    if workspace.make_room(workspace.note_count() + len(arriving) - known) and PENDING in settings:
        settings[PENDING] = workspace.shards()
    relinking = set(workspace.shards() if again else settings.get(PENDING, ()))
    places = arriving.by(workspace.shard_of)
    # A note that has changed patient leaves its old shard in the commit that adds it to the new.
    moving: dict[int, set[int]] = {}
    for shard in workspace.shards():
        for note_id in filter(arriving.__contains__, workspace.note_ids(shard)):
            if (target := workspace.shard_of(arriving.patient_of(note_id))) != shard:
                moving.setdefault(target, set()).add(shard)
    counts, shards = Counter(linked=0, unchanged=0), sorted({*places, *relinking})

    # Given mentions are linked in no time, and notes that are there already may be unchanged.
    raw = arriving.raw_characters * (len(arriving) - known) // max(1, len(arriving))

    def tasks() -> Iterator[tuple[tuple[int, list[LinkedNote]], tuple[Any, ...]]]:
        for shard in shards:
            old = {linked.note.note_id: linked for linked in workspace.notes(shard)}
            staying = [
                _as_given(x.note)
                for key, x in old.items()
                if shard in relinking and key not in arriving
            ]
            same, due = [], []
            for note in (*staying, *map(arriving.note, places.get(shard, ()))):
                digest = files.digest(note, fingerprint, note.annotated or finder.digest)
                if note.note_id in old and old[note.note_id].digest == digest:
                    same.append(old[note.note_id])
                else:
                    due.append((note, digest))
            yield (shard, same), (choices, finder, due)

    def replace(shard: int, gone: set[str], new: list[LinkedNote]) -> None:
        kept = [linked for linked in workspace.notes(shard) if linked.note.note_id not in gone]
        workspace.put_notes(shard, kept + new)

    results = progress.track(workers(link_notes, tasks(), raw), "Linking", len(shards))
    for (shard, same), done in results:
        new = [linked for linked, _ in done]
        counts.update(linked=len(new), unchanged=len(same))
        for linked, reading in (*((each, b"") for each in same), *done):
            report(linked, reading)
        if shard in settings.get(PENDING, ()):
            settings[PENDING].remove(shard)
        if new:
            ids = {linked.note.note_id for linked in new}
            for source in moving.get(shard, ()):
                replace(source, ids, [])
            replace(shard, ids, new)
            workspace.commit()
    return counts


def _as_given(note: Note) -> Note:
    return note if note.annotated else note._replace(mentions=())
