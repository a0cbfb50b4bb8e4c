"""`query` on 10,000 patients: a workspace's patients, stored again under new ids."""

import tempfile
from collections import defaultdict
from itertools import cycle

from common import benchmark_pack, command, timed, unlabelled, write_notes

import kgbuild
from kgbuild.workspace import Workspace

PATIENTS, QUESTION = 10_000, ("fever", "pain")


def multiply(workspace):
    with Workspace.writing(workspace) as opened:
        shards, originals = defaultdict(list), []
        for shard in opened.shards():
            made, patients = opened.predictions(shard), opened.patients(shard)
            originals += [
                (x, made[x.note.note_id], patients[x.note.patient_id]) for x in opened.notes(shard)
            ]
        for name, (linked, made, patient) in zip(map(str, range(PATIENTS)), cycle(originals)):
            events = tuple(event._replace(note_id=name) for event in patient.events)
            note = linked._replace(note=linked.note._replace(note_id=name, patient_id=name))
            rows = (
                note,
                made._replace(note_id=name),
                patient._replace(patient_id=name, events=events),
            )
            shards[opened.shard_of(name)].append(rows)
        for shard, rows in shards.items():
            puts = opened.put_notes, opened.put_predictions, opened.put_patients
            for put, own in zip(puts, zip(*rows, strict=True), strict=True):
                put(shard, own)
            opened.settle(shard, opened.settings["model"]["digest"])


def main(workspace):
    multiply(workspace)
    seconds = min(command("query", *QUESTION, "-w", workspace)[0] for _ in range(3))
    frame, function = timed(kgbuild.query, workspace, *QUESTION)
    print(
        f"query: command {seconds:.2f} s, function {function:.2f} s",
        dict(frame.verdict.value_counts()),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack = benchmark_pack(scratch)
        notes = write_notes(pack.with_name("notes.jsonl"), unlabelled(1000))
        kgbuild.build(notes, pack.with_name("workspace"), pack)
        main(pack.with_name("workspace"))
