"""The floors for accuracy, on the real corpora. Speed is measured in benchmarks/."""

import csv

import kgbuild
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.linker import Linker
from kgbuild.linking.scores import best_cui, score, score_workspace
from kgbuild.workspace import Workspace


def test_maccrobat_coverage_relations_and_mentions(data, benchmark_pack, tmp_path):
    summary = kgbuild.build(data / "maccrobat" / "test", tmp_path / "w", benchmark_pack)
    assert summary["link"]["graphs"]["primekg"]["coverage"] >= 0.30
    scores = kgbuild.evaluate(tmp_path / "w")
    assert (scores["pairs"], scores["notes_seen_in_training"]) == (1595, 0)
    assert round(scores["majority"]["macro_f1"], 1) == 28.9
    assert [round(scores["majority"][name], 1) for name in ("timeline", "closure")] == [11.4, 63.2]
    assert scores["given_pairs"]["macro_f1"] >= 66
    assert scores["timeline"]["macro_f1"] >= 65
    assert scores["closure"]["f1"] >= 71
    assert scores["raw_text"]["mentions"]["f1"] >= 80
    assert scores["negation"]["f1"] >= 70


def test_e3c_linking(data, benchmark_pack, tmp_path):
    kgbuild.link(data / "e3c" / "test", tmp_path / "w", benchmark_pack)
    scores = score_workspace(Workspace(tmp_path / "w"))["linking"]
    assert scores["mentions"] == 293 and scores["f1"] >= 72


def test_medmentions_linking(data, benchmark_pack):
    with (data / "linking" / "medmentions_dev.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    linker = Linker(Pack(benchmark_pack))
    found = linker.link_strings([row["mention"] for row in rows])
    outcomes = [
        (row["cui"], best_cui(linked.grounding))
        for row, linked in zip(rows, found, strict=True)
        for _ in range(int(row["count"]))
    ]
    assert score(outcomes, lambda cui: linker.pack.row_of(cui) is not None)["f1"] >= 50
