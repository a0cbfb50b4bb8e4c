import random
import socket

import numpy as np
import pytest
from helpers import SAMPLE, build, by_kind, exported, note, read_jsonl, run, timed_note, with_links

import kgbuild
from kgbuild import models
from kgbuild.graph.merged import Sources
from kgbuild.temporal.labels import LABELS, inverse
from kgbuild.temporal.pairs import candidate_pairs
from kgbuild.workspace import Workspace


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
    assert (inverse(backward["relation"]), backward["probability"]) == (
        forward["relation"],
        forward["probability"],
    )
    assert one["timeline"] == many["timeline"] == exported(built)["sample-1"]["timeline"]


@pytest.mark.parametrize("source", ["curated", "generated", "patient"])
def test_each_source_reaches_the_classifier(built, source):
    model, workspace = models.load(models.BUNDLED), Workspace(built)
    graph = Sources(workspace.answers()).graph(next(workspace.all_notes()))
    whole = model.cut(graph, candidate_pairs(graph))
    without = whole.keeping(lambda edge: edge.source != source)
    assert not np.allclose(model.classify(whole).asked, model.classify(without).asked, 0, 1e-6)


def test_candidates_reach_the_same_concept_and_the_next_sentences_time(tmp_path):
    filler = "{Cough} came. " * 30
    text = (
        "{Fever}, {a}, {b}, {c}, {d}, {e}, {f}, {g}, {h} were seen. That was in {May|Date}. "
        + filler
        + "{Fever} again."
    )
    build(tmp_path / "w", [timed_note(text)])
    pairs = candidate_pairs(Sources({}).graph(next(Workspace(tmp_path / "w").all_notes())))
    assert {("m0", "m7"), ("m0", "m9"), ("m0", "m40")} <= set(pairs)
    assert ("m0", "m20") not in pairs


def test_a_pair_is_explained_by_its_sentences_and_edges(built):
    found = kgbuild.explain(built, "sample-1", "m6", "m8")
    row = {**read_jsonl(SAMPLE)[0], "pairs": [{"source": "m6", "target": "m8"}]}
    (asked,) = build(built, [row])["sample-1"]["pairs"]
    assert {key: found[key] for key in asked} == asked
    assert [sentence[:11] for sentence in found["sentences"]] == ["A chest rad", "Three days "]
    effects = [abs(edge["effect"]) for edge in found["edges"]]
    assert effects == sorted(effects, reverse=True) and effects[0] > 0 and found["features"]
    assert "amoxicillin" in run("explain", "sample-1", "m6", "m8", "-w", built).stdout


def test_odd_notes_are_predicted(tmp_path):
    texts = ["", "{one}", "{ } {\u200b}", "{[SEP]} {😷}", "{a} " + "word " * 3000 + "{b} {c}"]
    nested = {"text": "chest pain", "mentions": [{"start": s, "end": 10} for s in (0, 6, 6)]}
    notes = [*(note(text) for text in texts), nested]
    for row in notes[2:]:
        row["pairs"] = [{"source": "m0", "target": "m1"}]
    rows = build(tmp_path / "w", notes)
    assert [len(rows[key]["pairs"]) for key in sorted(rows)] == [0, 0, 1, 1, 1, 1]


def test_with_pack_and_encoder_on_disk_no_connection_is_tried(built, tmp_path, monkeypatch):
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: tried.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: tried.append(address))
    rows = build(tmp_path / "w", [note("{Mitral stenosis} (MS) was found. {MS} worsened.")])
    assert rows["w.in-1"]["mentions"][1]["cui"] and not tried
