import os
import unicodedata

import pytest
from helpers import exported, linked, note, run, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

import kgbuild
from kgbuild.knowledge import keys
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.linker import Linker
from kgbuild.records import Mention


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("{zorvalimab}, {metforman}", [None, None]),
        ("{hypertension}, {hypotension}", ["hypertension", "hypotension"]),
        ("{type I diabetes}, {diabetes type II}", ["type 1 diabetes", "type 2 diabetes"]),
        ("{hepatitis B}, {hepatitis C}", ["hepatitis B", "hepatitis C"]),
        ("{Hepatitis} B. {Hepatitis} C.", ["hepatitis B", "hepatitis C"]),
        ("{Diabetes}, type 1; type 2 {diabetes}", ["type 1 diabetes", "type 2 diabetes"]),
        (
            "Liver {enlargement|Sign_symptom}, liver {atrophy|Sign_symptom}",
            ["abnormality of the liver", None],
        ),
        ("{hepatitis A|Disease}, {type 3 diabetes|Disease}", [None, None]),
        ("{right to left shunt}, {afebrile}, {ST depression|Disease}", [None, None, None]),
        ("{Mitral stenosis} ({MS}) was found. {MS} worsened.", ["mitral stenosis"] * 3),
        ("Morphine sulfate (MS) was given. {MS} was stopped.", [None]),
        ("{ALL} relapsed; {all} drugs were held.", ["acute lymphoblastic leukemia", None]),
        ("{FEVER} and {ckd}", ["fever", "chronic kidney disease"]),
        ("{oedema}, {haematuria}, {fevers}", ["edema", "hematuria", "fever"]),
        ("Chest {pain}, {pain} in the chest. Chest: {pain}.", ["chest pain", "chest pain", "pain"]),
        ("{mild fever}, {yellow fever|Disease}", ["fever", None]),
        ("A {mass|Sign_symptom}, 3 cm wide, in the liver.", ["abnormality of the liver"]),
        (
            "Liver MRI showed a {mass|Finding}. The {mass|Finding} grew.",
            ["abnormality of the liver"] * 2,
        ),
        ("The liver was normal. A {mass|Finding} grew.", [None]),
        ("{potassium|Medication}, {potassium|Test}", ["potassium", "potassium measurement"]),
        ("{PAPPA2|Test}, {PAPPA2|Problem}, {PAPPA2}", ["PAPPA2", None, None]),
        ("{cold|Problem}, {fever|Medication}, {fever|Unheard}", ["common cold", None, "fever"]),
    ],
)
def test_cases(tmp_path, pack, text, concepts):
    assert [mention["concept"] for mention in linked(tmp_path, pack, text)] == concepts


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_an_accent_saved_apart_from_its_letter_is_part_of_the_word(tmp_path, pack, form):
    text = unicodedata.normalize(form, "Chést {pain}, {pain} in the chést.")
    assert [mention["concept"] for mention in linked(tmp_path, pack, text)] == ["chest pain"] * 2


def test_a_tie_is_settled_alike_under_any_hash_seed(tmp_path, pack):
    source = write_jsonl(tmp_path / "n.jsonl", [note("{gemini}")])
    for seed in "12":
        env = {**os.environ, "PYTHONHASHSEED": seed}
        assert not run(
            "link", source, "-w", tmp_path / seed, "--knowledge", pack, env=env
        ).returncode
    assert exported(tmp_path / "1") == exported(tmp_path / "2")
    (mention,) = exported(tmp_path / "1")["n-1"]["mentions"]
    assert [(c["cui"], c["term"], c["match"]) for c in mention["candidates"]] == [
        ("C1000001", "gemini", "exact"),
        ("C1000002", "gemini", "exact"),
    ]
    assert (mention["cui"], mention["nodes"]) == ("C1000001", [7])  # The runner-up's node.


def test_repeats_are_searched_once(pack):
    linker = Linker(Pack(pack))
    text = "".join(f"word{number % 200:03}. " for number in range(50_000))
    linker.link_note(text, [Mention("", at, at + 7) for at in range(0, len(text), 9)])
    assert linker.searches == 200


def test_overrides_win_and_are_remembered(tmp_path, pack):
    (overrides := tmp_path / "o.csv").write_text("text,cui\nsugar pill,C0025598\ncold,\n")
    for options in ({"overrides": overrides}, {}):
        found = linked(tmp_path, pack, "{Sugar pill} for a {cold}", **options)
        assert [(m["cui"], m["nodes"]) for m in found] == [("C0025598", [4]), (None, [])]


def test_scispacy_links_by_likeness_on_the_same_vocabulary(tmp_path, pack):
    for attempt in ("builds its index", "loads its index"):
        (folder := tmp_path / attempt).mkdir()
        (mention,) = linked(folder, pack, "{hypertensio}", linker="scispacy")
        assert (mention["cui"], mention["candidates"][0]["match"]) == ("C0020538", "scispacy")


def test_without_mentions_events_are_found_and_linked(tmp_path, pack):
    source = write_jsonl(tmp_path / "n.jsonl", [{"text": "All had chest pain, then aspirin."}])
    kgbuild.link(source, tmp_path / "w", pack)
    found = exported(tmp_path / "w")["n-1"]["mentions"]
    assert [mention["concept"] for mention in found] == ["chest pain", "aspirin"]


def test_link_and_status_report_coverage(tmp_path, pack):
    source = write_jsonl(tmp_path / "n.jsonl", [note("{metformin}, {cough}, {xyzzy}, {Xyzzy}")])
    for report in (kgbuild.link(source, tmp_path / "w", pack), kgbuild.status(tmp_path / "w")):
        expected = {"coverage": 0.25, "mean_nodes": 3, "mean_degree": 1.33}
        assert report["graphs"]["primekg"] == expected
        assert report["commonest_unlinked"] == {"xyzzy": 2}


@given(st.text("abcdehilmnorstuy", min_size=1, max_size=12))
def test_opposite_prefixes_never_share_a_key(stem):
    for one, other in (("hyper", "hypo"), ("brady", "tachy"), ("micro", "macro"), ("ab", "ad")):
        assert keys.key(one + stem) != keys.key(other + stem)


@given(st.text(min_size=1, max_size=40), st.data())
def test_any_span_of_any_text_can_be_linked(pack, text, choices):
    start = choices.draw(st.integers(0, len(text) - 1))
    mention = Mention("m", start, choices.draw(st.integers(start + 1, len(text))), type="Problem")
    ((grounding, rows),) = Linker(Pack(pack)).link_note(text, [mention])
    assert len(grounding.nodes) == len(rows)
    assert grounding.concept or not grounding.candidates
