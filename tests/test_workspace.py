import json
import stat

import pytest
from helpers import ROOT, contents, exported, note, run, write_jsonl

import kgbuild
from kgbuild import KgbuildError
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


def test_a_failure_midway_changes_nothing(tmp_path, pack, monkeypatch):
    link(tmp_path, pack, note("{fever}"))
    before, put = contents(tmp_path / "w"), Workspace.put_notes

    def put_then_fail(*arguments):
        put(*arguments)
        raise OSError("disk full")

    monkeypatch.setattr(Workspace, "put_notes", put_then_fail)
    with pytest.raises(OSError, match="disk full"):
        link(tmp_path, pack, note("{cough}"))
    assert contents(tmp_path / "w") == before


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


def test_what_format_version_1_stored_still_opens(tmp_path):
    stored = ROOT / "tests" / "formats" / "1"
    workspace = Workspace(stored / "workspace")
    ((shard,), (linked,)) = workspace.shards(), workspace.all_notes()
    assert [g.concept.id for g in linked.groundings] == ["C0032285", "C0002645"]
    assert (len(workspace.answers()), len(workspace.predictions(shard)["n"].timeline)) == (2, 1)
    assert kgbuild.load_subgraphs(stored / "export")[0].names[:2] == ["Pneumonia", "amoxicillin"]
    assert kgbuild.classify(stored / "export", tmp_path / "out.jsonl") == {"pairs": 1}
    summary = link(tmp_path, stored / "pack", note("{heart attacks}, {cardiac failure}"))
    assert summary["graphs"]["primekg"]["coverage"] == 1
