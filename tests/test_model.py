import random
import socket

import pytest
from helpers import SAMPLE, exported, note, read_jsonl, write_jsonl

import kgbuild
from kgbuild import KgbuildError, models
from kgbuild.graph.merged import Sources
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.models.drafter import out_of_fold
from kgbuild.temporal.labels import INVERSE, LABELS
from kgbuild.temporal.pairs import candidate_pairs
from kgbuild.workspace import Workspace


def with_links(label_of, **fields):
    """The sample notes, with a made-up gold link from each mention to the next."""
    return [
        {
            **row,
            "links": [
                {"source": a["id"], "target": b["id"], "relation": label_of(row, b)}
                for a, b in zip(row["mentions"], row["mentions"][1:], strict=False)
            ],
            **fields,
        }
        for row in read_jsonl(SAMPLE)
    ]


def by_kind(row, mention):
    return {"Date": "BEFORE", "Medication": "AFTER"}.get(mention["type"], "OVERLAP")


def build(folder, notes, **options):
    kgbuild.build(write_jsonl(folder.with_suffix(".in.jsonl"), notes), folder, **options)
    return exported(folder)


def test_scrambling_or_removing_the_gold_changes_no_prediction(tmp_path):
    chance, gold = random.Random(0), with_links(by_kind)
    scrambled = with_links(lambda *_: chance.choice(LABELS))
    for row in scrambled:
        chance.shuffle(row["links"])
        for link in row["links"][::2]:
            link["source"], link["target"] = link["target"], link["source"]
    removed = [{**row, "links": [], "pairs": row["links"]} for row in gold]
    results = []
    for name, notes in (("gold", gold), ("scrambled", scrambled), ("removed", removed)):
        rows = build(tmp_path / name, notes)
        kgbuild.export(tmp_path / name, tmp_path / "export")
        graphs = [
            (d.names, d.edge_type.tolist()) for d in kgbuild.load_subgraphs(tmp_path / "export")
        ]
        results.append(([(row["pairs"], row["timeline"]) for row in rows.values()], graphs))
    assert results[0] == results[1] == results[2]
    assert len({pair["relation"] for pairs, _ in results[0][0] for pair in pairs}) > 1


def test_a_pair_is_judged_alone_and_either_way_round(tmp_path, built):
    row = read_jsonl(SAMPLE)[0]
    ends = [("m1", "m15"), ("m15", "m1"), ("m2", "m3")]
    pairs = [{"source": a, "target": b} for a, b in ends]
    one, many = (
        build(tmp_path / f"w{count}", [{**row, "pairs": pairs[:count]}])["sample-1"]
        for count in (1, 3)
    )
    forward, backward, _ = many["pairs"]
    assert one["pairs"] == [forward]
    assert (INVERSE[backward["relation"]], backward["probability"]) == (
        forward["relation"],
        forward["probability"],
    )
    assert one["timeline"] == many["timeline"] == exported(built)["sample-1"]["timeline"]


@pytest.mark.parametrize("source", ["curated", "generated", "patient"])
def test_each_source_reaches_the_classifier(built, source):
    model, workspace = models.load(models.BUNDLED), Workspace(built)
    graph = Sources(workspace.answers()).graph(next(workspace.all_notes()))
    whole = subgraphs(graph._replace(draft=model.draft(graph)), candidate_pairs(graph.mentions))
    without = [
        pair._replace(edges=[row for row in pair.edges if whole.edges[row].source != source])
        for pair in whole.pairs
    ]
    assert model.classify(whole) != model.classify(whole._replace(pairs=without))


def test_odd_notes_are_predicted(tmp_path):
    texts = ["", "{one}", "{ } {\u200b}", "{[SEP]} {😷}", "{a} " + "word " * 3000 + "{b} {c}"]
    nested = {"text": "chest pain", "mentions": [{"start": s, "end": 10} for s in (0, 6, 6)]}
    rows = build(tmp_path / "w", [*(note(text) for text in texts), nested])
    assert [bool(rows[key]["timeline"]) for key in sorted(rows)] == [False] * 2 + [True] * 4


def test_with_pack_and_encoder_on_disk_no_connection_is_tried(built, tmp_path, monkeypatch):
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: tried.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: tried.append(address))
    rows = build(tmp_path / "w", [note("{Mitral stenosis} (MS) was found. {MS} worsened.")])
    assert rows["w.in-1"]["timeline"] and not tried


def test_training_learns_and_its_model_is_used_and_remembered(tmp_path):
    workspace, model = tmp_path / "w", tmp_path / "model"
    build(workspace, with_links(by_kind))
    before = kgbuild.evaluate(workspace)
    kgbuild.train(workspace, model, epochs=8)
    after = kgbuild.evaluate(workspace, model)
    assert before["given_pairs"]["macro_f1"] < 70 and after["given_pairs"]["macro_f1"] > 90
    assert (before["notes_seen_in_training"], after["notes_seen_in_training"]) == (0, 4)
    assert kgbuild.predict(workspace, model)["predicted"] == 4
    assert kgbuild.predict(workspace)["predicted"] == 0
    (model / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(KgbuildError, match="damaged"):
        kgbuild.evaluate(workspace)


def test_out_of_fold_drafts_never_see_the_patients_own_gold(tmp_path):
    def drafters(name, own_label):
        notes = with_links(
            lambda r, m: own_label if r["patient_id"] == "patient-2" else by_kind(r, m)
        )
        kgbuild.link(write_jsonl(tmp_path / "n.jsonl", notes), tmp_path / name)
        return out_of_fold([linked.note for linked in Workspace(tmp_path / name).all_notes()], 3)

    first, second = drafters("a", "BEFORE"), drafters("b", "AFTER")
    same = {p for p in first if (first[p].weights == second[p].weights).all()}
    assert same == {"patient-2"}
    kgbuild.export(tmp_path / "a", tmp_path / "export", folds=3)
    assert {int(data.y) for data in kgbuild.load_subgraphs(tmp_path / "export")} == {0, 1, 2}


def test_training_needs_gold(built, tmp_path):
    with pytest.raises(KgbuildError, match="gold links"):
        kgbuild.train(built, tmp_path / "model")
    assert not (tmp_path / "model").exists()
