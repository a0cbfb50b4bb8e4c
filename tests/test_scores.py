"""The measures, against the official scorers and scikit-learn, and as `evaluate` shows them."""

import json
import random
import subprocess
import sys

import pytest
from helpers import TINY_ENCODER, build, by_kind, read_jsonl, run, with_links
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

import kgbuild
from kgbuild import KgbuildError
from kgbuild.graph.merged import Sources
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.models.ablation import VARIANTS, shuffled
from kgbuild.notes import folders
from kgbuild.records import Link, Mention, Note
from kgbuild.temporal import measures
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import LABELS
from kgbuild.temporal.pairs import candidate_pairs
from kgbuild.temporal.scores import Scorer, summary
from kgbuild.workspace import Workspace


def totals(agreement):
    return [total for side in agreement for total in (sum(right for _, right in side), len(side))]


def plain_note(name, count, links=()):
    mentions = tuple(Mention(f"m{n}", 2 * n, 2 * n + 1) for n in range(count))
    return Note(name, name, "x " * count, None, mentions, tuple(links))


def test_the_i2b2_measure_gives_the_official_scorers_counts(data):
    for case in read_jsonl(data / "scoring" / "i2b2_cases.jsonl"):
        sides = ([Link(a, b, label) for a, label, b in case[side]] for side in ("gold", "system"))
        expected = [
            case[key] for key in ("precision_hits", "system_links", "recall_hits", "gold_links")
        ]
        assert totals(measures.i2b2(*sides)) == expected, case["name"]


def test_the_tempeval_measure_agrees_with_anaforatools_on_the_anafora_output(tmp_path):
    chance, labels = random.Random(0), ["BEFORE", "CONTAINS", "OVERLAP", "BEGINS-ON", "ENDS-ON"]

    def consistent():
        closure = Closure(intervals=True)
        links = (
            Link(*chance.sample([f"m{n}" for n in range(6)], 2), chance.choice(labels))
            for _ in range(12)
        )
        # The scorer picks at random between two spellings of one symmetric link.
        return list({frozenset(link[:2]): link for link in links if closure.add(link)}.values())

    notes = [(consistent(), consistent()) for _ in range(40)]
    for side, name in enumerate(("gold", "system")):
        folders.write(
            tmp_path / name,
            "anafora",
            [plain_note(f"n{n}", 6, own[side]) for n, own in enumerate(notes)],
        )
    options = [
        "-r",
        tmp_path / "gold",
        "-p",
        tmp_path / "system",
        "--include",
        "TLINK:Type",
        "--temporal-closure",
    ]
    output = subprocess.check_output(
        [sys.executable, "-m", "anafora.evaluate", *options], text=True
    )
    row = next(line for line in output.splitlines() if line.split()[:1] == ["TLINK:Type"])
    right, answers, found, truths = map(
        sum, zip(*(totals(measures.tempeval(*own)) for own in notes), strict=True)
    )
    assert right > 20 and row.split()[1:5] == [str(truths), str(answers), f"({right},", f"{found})"]


@given(st.lists(st.tuples(*[st.sampled_from(LABELS)] * 2), min_size=1))
def test_given_pairs_agree_with_scikit_learn(outcomes):
    gold, predicted = zip(*outcomes, strict=True)
    sides = ([Link("m0", "m1", label) for label in side] for side in (gold, predicted))
    scores = summary(Scorer(plain_note("n", 2)).given(*sides)[None], macro=True)
    macro = f1_score(gold, predicted, labels=LABELS, average="macro", zero_division=0)
    assert scores["macro_f1"] == pytest.approx(100 * macro)
    assert scores["accuracy"] == pytest.approx(100 * accuracy_score(gold, predicted))


def test_mentions_are_matched_one_to_one():
    gold = [Mention("a", 0, 10), Mention("b", 12, 14)]
    found = [Mention("x", 0, 3), Mention("y", 4, 10), Mention("z", 14, 16)]
    assert measures.matches(gold, found) == {"y": gold[0]}


def test_evaluate_gives_a_table_json_and_a_page_and_reports_a_cycle(tmp_path):
    notes = with_links(by_kind)
    notes[0]["links"].append({"source": "m3", "target": "m0", "relation": "BEFORE"})
    build(tmp_path / "w", notes)
    scores = kgbuild.evaluate(tmp_path / "w", output=tmp_path / "page.html")
    low, high = scores["timeline"]["interval"]
    assert low < scores["timeline"]["macro_f1"] < high
    assert scores["contradictory_notes"] == ["sample-1"]
    assert (
        sum(own["pairs"] for own in scores["given_pairs"]["distances"].values()) == scores["pairs"]
    )
    assert json.loads(json.dumps(scores)) == scores
    shown = f"{scores['closure']['f1']:.1f}"
    assert shown in run("evaluate", "-w", tmp_path / "w").stdout
    page = (tmp_path / "page.html").read_text()
    assert shown in page and page.count("<svg") == 4


def test_the_ablation_pairs_each_variant_with_text_alone(tmp_path):
    build(tmp_path / "w", with_links(by_kind))
    options = {"ablate": True, "seeds": 2, "encoder": TINY_ENCODER, "epochs": 1}
    variants = kgbuild.evaluate(tmp_path / "w", output=tmp_path / "page.html", **options)[
        "ablation"
    ]["variants"]
    assert list(variants) == list(VARIANTS)
    assert variants["text only"]["timeline"]["interval"] == [0, 0]
    assert variants["encoder only"]["given_pairs"]["gain"] < 0  # Its weights are random.
    assert not (tmp_path / "w" / "checkpoint").exists()
    with pytest.raises(KgbuildError, match="share a patient"):
        kgbuild.evaluate(tmp_path / "w", train=tmp_path / "w", **options)


def test_shuffling_moves_the_knowledge_and_leaves_the_patients_graph(built):
    workspace = Workspace(built)
    graph = Sources(workspace.answers()).graph(next(workspace.all_notes()))
    note = subgraphs(graph, candidate_pairs(graph))
    moved = [a != b for a, b in zip(note.edges, shuffled(note, 0).edges, strict=True)]
    assert moved == [
        edge.source != "patient" and is_moved
        for edge, is_moved in zip(note.edges, moved, strict=True)
    ]
    assert sum(moved) > 0.9 * sum(edge.source != "patient" for edge in note.edges)
