"""What each format version stored must always open."""

import shutil

import pytest
from helpers import ROOT, TINY_ENCODER, exported, note, read_jsonl, write_jsonl

import kgbuild
from kgbuild.workspace import Workspace

VERSIONS = sorted((ROOT / "tests" / "formats").glob("[0-9]*"))
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)


def test_a_workspace_opens_and_carries_on(stored, tmp_path):
    copy = shutil.copytree(stored / "workspace", tmp_path / "w")
    workspace = Workspace(copy)
    ((shard,), (linked,)) = workspace.shards(), workspace.all_notes()
    assert [g.concept.id for g in linked.groundings] == ["C0032285", "C0002645"]
    assert (len(workspace.answers()), len(workspace.predictions(shard)["n"].timeline)) == (2, 1)
    assert [m["negated"] for m in exported(copy)["n"]["mentions"]] == [False, False]
    assert kgbuild.view(copy, tmp_path / "pages")["patients"] == 1
    kgbuild.build(write_jsonl(tmp_path / "n.jsonl", [note("{fever}", patient_id="n")]), copy)
    assert exported(copy)["n"]["mentions"][1]["cui"] == "C0002645"


def test_a_pack_links(stored, tmp_path):
    source = write_jsonl(tmp_path / "n.jsonl", [note("{heart attacks}, {cardiac failure}")])
    assert (
        kgbuild.link(source, tmp_path / "w", stored / "pack")["graphs"]["primekg"]["coverage"] == 1
    )
    assert len(kgbuild.query(tmp_path / "w", "heart attack", "cardiac failure")) == 1


def test_a_model_gives_an_export_the_answer_that_it_gave_then(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("KGBUILD_ENCODER", TINY_ENCODER)
    assert kgbuild.load_subgraphs(stored / "export")[0].names[:2] == ["Pneumonia", "amoxicillin"]
    kgbuild.classify(stored / "export", tmp_path / "out.jsonl", stored / "model")
    (then,), (now,) = read_jsonl(stored / "classified.jsonl"), read_jsonl(tmp_path / "out.jsonl")
    assert now == {**then, "probability": pytest.approx(then["probability"], abs=0.005)}
    kgbuild.build(ROOT / "graphs" / "notes.jsonl", tmp_path / "w", model=stored / "model")
    assert exported(tmp_path / "w")["sample-1"]["timeline"]
