import json

import pytest
from helpers import (
    SAMPLE,
    TINY_ENCODER,
    build,
    by_kind,
    contents,
    exported,
    read_jsonl,
    with_links,
    write_jsonl,
)

import kgbuild
from kgbuild import KgbuildError, models
from kgbuild.graph.export import read_export
from kgbuild.models.gnn import fitting
from kgbuild.models.words import WordsReader

QUICK = {"encoder": TINY_ENCODER, "epochs": 2}


@pytest.fixture
def taught(tmp_path):
    kgbuild.link(write_jsonl(tmp_path / "n.jsonl", with_links(by_kind)), tmp_path / "w")
    return tmp_path / "w"


def test_training_learns_and_its_model_is_used_and_remembered(taught, tmp_path):
    model, before = tmp_path / "model", kgbuild.evaluate(taught)
    kgbuild.train(taught, model)
    after = kgbuild.evaluate(taught, model)
    assert before["given_pairs"]["macro_f1"] < 70 and after["given_pairs"]["macro_f1"] > 90
    assert (before["notes_seen_in_training"], after["notes_seen_in_training"]) == (0, 4)
    assert models.describe(model)["training"]["from_bundled"]
    assert kgbuild.predict(taught, model)["predicted"] == 4
    assert kgbuild.predict(taught)["predicted"] == 0
    assert kgbuild.predict(taught, "bundled")["predicted"] == 4
    (model / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(KgbuildError, match="damaged"):
        kgbuild.evaluate(taught, model)


def test_a_close_reader_changes_the_answers_to_asked_pairs_and_nothing_else(taught, tmp_path):
    found = []
    for epochs in (0, 12):
        kgbuild.train(taught, tmp_path / "model", epochs=1, close_epochs=epochs)
        kgbuild.predict(taught, tmp_path / "model")
        found.append(exported(taught)["sample-1"])
    without, closely = found
    assert without["timeline"] == closely["timeline"] and without["pairs"] != closely["pairs"]
    last = closely["pairs"][-1]
    why = kgbuild.explain(taught, "sample-1", last["source"], last["target"])
    assert {key: why[key] for key in last} == last


def test_a_seed_gives_one_model_even_if_training_is_stopped(taught, tmp_path, monkeypatch):
    kgbuild.train(taught, tmp_path / "whole", **QUICK)
    kgbuild.train(taught, tmp_path / "other", seed=1, **QUICK)
    epochs = []

    def stop_midway(message, title, epoch, *rest):
        epochs.append(epoch)
        if len(epochs) == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting.log, "info", stop_midway)
    with pytest.raises(KeyboardInterrupt):
        kgbuild.train(taught, tmp_path / "stopped", **QUICK)
    kgbuild.train(taught, tmp_path / "stopped", **QUICK)
    assert epochs == [1, 2, 3, 4, 1, 2, 3] * 3
    assert (
        contents(tmp_path / "stopped")
        == contents(tmp_path / "whole")
        != contents(tmp_path / "other")
    )
    assert not (tmp_path / "stopped.checkpoint").exists()


@pytest.mark.parametrize(("label", "options"), [("CONTAINS", {"labels": "corpus"}), ("VAGUE", {})])
def test_a_corpus_keeps_its_own_labels(tmp_path, label, options):
    build(
        tmp_path / "w", with_links(lambda _, m: label if m["type"] == "Sign_symptom" else "BEFORE")
    )
    kgbuild.train(tmp_path / "w", tmp_path / "model", **QUICK, **options)
    scores = kgbuild.evaluate(tmp_path / "w", tmp_path / "model")
    assert scores["own_labels"]["labels"][label]["f1"] > 80
    assert ("clinical_tempeval" in scores) == (label == "CONTAINS")
    kgbuild.predict(tmp_path / "w", tmp_path / "model")
    assert label in {link["relation"] for link in exported(tmp_path / "w")["sample-1"]["timeline"]}


@pytest.mark.parametrize("family", ["DistilBert", "Roberta", "Albert"])
def test_other_families_of_encoder_train(taught, tmp_path, family):
    import transformers

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 64}
    config = getattr(transformers, f"{family}Config")(**sizes)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY_ENCODER)
    tokenizer.save_pretrained(tmp_path / "encoder")
    kgbuild.train(taught, tmp_path / "model", encoder=str(tmp_path / "encoder"), epochs=1)
    assert kgbuild.evaluate(taught, tmp_path / "model")["given_pairs"]["macro_f1"] > 50


def test_the_judge_learns_from_readers_that_never_saw_the_patient(taught, tmp_path, monkeypatch):
    fit, read, heard = WordsReader.fit, WordsReader.read, []

    def fit_and_remember(notes, course):
        reader = fit(notes, course)
        reader.patients = {note.patient_id for note in notes}
        return reader

    patient_of = {row["text"]: row["patient_id"] for row in read_jsonl(SAMPLE)}
    monkeypatch.setattr(WordsReader, "fit", fit_and_remember)
    monkeypatch.setattr(
        WordsReader,
        "read",
        lambda s, layout, pairs: (
            heard.append(patient_of[layout.text] in s.patients) or read(s, layout, pairs)
        ),
    )
    kgbuild.train(taught, tmp_path / "model", **QUICK)
    kgbuild.export(taught, tmp_path / "export", folds=3)
    assert len(heard) == 12 and not any(heard)
    assert {pair.label for note in read_export(tmp_path / "export") for pair in note.pairs} == {
        "BEFORE",
        "OVERLAP",
        "AFTER",
    }


@pytest.mark.parametrize("system", ["gnn", "layered", "hybrid"])
def test_each_system_trains_predicts_explains_and_learns_document_times(tmp_path, system):
    notes = with_links(by_kind, date=None)
    for mention in (mention for row in notes for mention in row["mentions"]):
        mention["attributes"] = {
            "doc_time_rel": "AFTER" if mention["type"] == "Medication" else "OVERLAP"
        }
    workspace, model = tmp_path / "w", tmp_path / "model"
    build(workspace, notes)
    kgbuild.train(workspace, model, system, **QUICK)
    scores = kgbuild.evaluate(workspace, model)
    assert scores["given_pairs"]["macro_f1"] > 70
    assert scores["doc_time_rel"]["accuracy"] > scores["doc_time_rel"]["majority"]["accuracy"]
    assert sorted(file.suffix for file in model.iterdir()) == [".json", ".safetensors"]
    assert b"amoxicillin" not in b"".join(contents(model).values())
    assert kgbuild.explain(workspace, "sample-1", "m6", "m7", model)["features"]
    rows = build(
        workspace, [{"note_id": "raw", "text": "Fever began.\n\n"}, {"text": ""}], model=model
    )
    kgbuild.export(workspace, tmp_path / "export")
    kgbuild.classify(tmp_path / "export", tmp_path / "out.jsonl", model)
    answers = [
        row["relation"]
        for row in read_jsonl(tmp_path / "out.jsonl")
        if row["note_id"] == "sample-1"
    ]
    assert answers == [pair["relation"] for pair in rows["sample-1"]["pairs"]]


def test_the_classic_systems_teach_the_encoder_on_unlabelled_notes(taught, tmp_path):
    options = {"epochs": 2, "checkpoint": tmp_path / "kept"}
    kgbuild.train(taught, tmp_path / "plain", **options)
    kgbuild.train(taught, tmp_path / "pupil", unlabelled=SAMPLE, **options)
    plain, pupil = (models.describe(tmp_path / name) for name in ("plain", "pupil"))
    assert plain["weights_digest"] != pupil["weights_digest"]
    assert pupil["training"]["unlabelled_notes"] == 4


def test_a_classic_system_drafts_for_the_gnn_and_is_ablated(taught, tmp_path):
    kgbuild.train(taught, tmp_path / "model", drafter="layered", **QUICK)
    assert models.load(tmp_path / "model").drafter.__class__.__name__ == "LayeredReader"
    ablation = kgbuild.evaluate(taught, ablate=True, system="hybrid", seeds=1)["ablation"]
    assert ablation["variants"]["all three"]["given_pairs"]["score"] > 30


def test_a_users_rule_is_measured_and_decides_only_if_accurate(taught, tmp_path):
    rules = tmp_path / "rules.toml"
    own = 'adjacent = true\nsecond.type = "Medication"\n'
    rules.write_text(f'[right]\nlabel = "OVERLAP_AFTER"\n{own}[wrong]\nlabel = "BEFORE"\n{own}')
    kgbuild.train(taught, tmp_path / "model", "hybrid", rules=rules)
    saved = json.loads((tmp_path / "model" / "manifest.json").read_text())["parts"]["hybrid"][
        "rules"
    ]
    found = {rule["name"]: (rule["label"], rule["accuracy"]) for rule in saved}
    assert (found["right"], found["wrong"]) == (("AFTER", 1), ("BEFORE", 0))
    assert [rule["accuracy"] for rule in saved] == sorted(
        (r["accuracy"] for r in saved), reverse=True
    )
    why = kgbuild.explain(taught, "sample-1", "m5", "m6", tmp_path / "model")
    assert why["relation"] == "AFTER" and "decided by the rule: right" in why["features"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"system": "layered", "parser": "en_core_web_none"},
            "python -m spacy download en_core_web_none",
        ),
        ({"system": "hybrid", "rules": SAMPLE}, "not valid TOML"),
        ({"folds": 1}, "at least 2 folds"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(taught, tmp_path, options, message):
    with pytest.raises(KgbuildError, match=message):
        kgbuild.train(taught, tmp_path / "model", **options)
    assert not list(tmp_path.glob("model*"))


def test_training_needs_gold(built, tmp_path):
    with pytest.raises(KgbuildError, match="gold links"):
        kgbuild.train(built, tmp_path / "model")
    assert not (tmp_path / "model").exists()
