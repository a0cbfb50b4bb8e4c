import errno
import json
import stat

import pytest
from helpers import SAMPLE, build, contents, exported, note, read_jsonl, run, write_jsonl

import kgbuild
from kgbuild import KgbuildError, tables, workspace
from kgbuild.workspace import Workspace


def link(folder, pack, *notes):
    return kgbuild.link(write_jsonl(folder / "in.jsonl", notes), folder / "w", pack)


def test_it_is_private_to_its_owner(tmp_path, pack):
    (tmp_path / "w").mkdir(mode=0o755)
    link(tmp_path, pack, note("{fever}"))
    paths = [tmp_path / "w", *(tmp_path / "w").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


def test_a_later_run_updates_a_note_even_under_another_patient(tmp_path, pack):
    kept = note("{cough}", note_id="b", patient_id="p1")
    link(tmp_path, pack, note("{fever}", note_id="a", patient_id="p1"), kept)
    summary = link(tmp_path, pack, note("{pain}", note_id="a", patient_id="p2"), kept)
    assert (summary["linked"], summary["unchanged"]) == (1, 1)
    assert kgbuild.status(tmp_path / "w")["notes"] == 2
    assert exported(tmp_path / "w")["a"]["patient_id"] == "p2"


def test_a_full_disk_loses_nothing_finished_and_a_rerun_does_the_rest(tmp_path, pack, monkeypatch):
    notes = [note("{fever}", note_id=f"n{n}") for n in range(6)]
    write, room = tables.write, iter(range(3))

    def write_until_full(path, *rest):
        write(path, *rest)
        if next(room, None) is None:
            path.write_bytes(path.read_bytes()[:10])
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(tables, "write", write_until_full)
        link(tmp_path, pack, *notes)
    assert kgbuild.status(tmp_path / "w")["notes"] == len(contents(tmp_path / "w" / "tables")) == 3
    summary = link(tmp_path, pack, *notes)
    assert (summary["linked"], summary["unchanged"]) == (3, 3)


def test_a_growing_workspace_splits_its_shards_and_redoes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "SHARDS", 1)
    monkeypatch.setattr(workspace, "NOTES_PER_SHARD", 4)
    before = build(tmp_path / "w", read_jsonl(SAMPLE))
    more = write_jsonl(tmp_path / "more.jsonl", [note("{fever}")] * 20)
    assert kgbuild.build(more, tmp_path / "w")["predict"] == {"predicted": 20, "unchanged": 4}
    assert len(Workspace(tmp_path / "w").shards()) > 4
    assert before.items() <= exported(tmp_path / "w").items()


def test_a_second_writer_is_turned_away(built):
    with Workspace.writing(built):
        assert "Another kgbuild is writing" in run("predict", "-w", built).stderr


def test_only_what_changed_goes_stale(built, tmp_path):
    kgbuild.link(write_jsonl(tmp_path / "n.jsonl", [note("{a} {b}", note_id="sample-1")]), built)
    assert kgbuild.status(built)["predictions"] == {"done": 3, "stale": 0, "missing": 1}
    kgbuild.link(
        write_jsonl(
            tmp_path / "n.jsonl", [note("{a}", note_id="sample-4", patient_id="patient-3")]
        ),
        built,
    )
    assert kgbuild.status(built)["predictions"] == {"done": 2, "stale": 1, "missing": 1}
    assert exported(built)["sample-4"]["timeline"] == []
    assert kgbuild.predict(built) == {"predicted": 2, "unchanged": 2}


def test_another_pack_relinks_every_note_and_keeps_the_triplets(built, pack):
    before = kgbuild.status(built)["graphs"]["generated"]["coverage"]
    assert kgbuild.link([], built, pack)["linked"] == 4
    status = kgbuild.status(built)
    assert status["predictions"]["stale"] == 4
    assert status["graphs"]["generated"]["coverage"] > 0.8 * before > 0


def test_a_later_format_is_refused(built):
    manifest = json.loads((built / "manifest.json").read_text())
    (built / "manifest.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(KgbuildError, match="Upgrade kgbuild"):
        kgbuild.status(built)


def test_a_damaged_table_is_named(built):
    table = next((built / "tables").glob("notes-*"))
    table.write_bytes(table.read_bytes()[:100])
    with pytest.raises(KgbuildError, match=f"{table.name} is missing or damaged"):
        kgbuild.status(built)


def test_a_folder_of_other_files_is_not_taken_over(tmp_path, pack):
    source = write_jsonl(tmp_path / "in.jsonl", [note("{fever}")])
    with pytest.raises(KgbuildError, match="not a workspace"):
        kgbuild.link(source, tmp_path, pack)
    assert list(tmp_path.iterdir()) == [source]
