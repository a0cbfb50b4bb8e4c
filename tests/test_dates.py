"""Times as intervals, the events that they date, and a patient's notes as one timeline."""

import pytest
from helpers import ROOT, build, contents, exported, timed_note, write_jsonl

import kgbuild
from kgbuild.workspace import Workspace

TODAY = {"date": "2024-03-10"}


def mentions(folder, marked, **fields):
    kgbuild.link(write_jsonl(folder / "n.jsonl", [timed_note(marked, **fields)]), folder / "w")
    (row,) = exported(folder / "w").values()
    return row["mentions"]


def stated(mention):
    ends = (
        mention[end] if mention[f"{end}_basis"] == "stated" else ""
        for end in ("earliest", "latest")
    )
    return "..".join(dict.fromkeys(ends))


@pytest.mark.parametrize(
    ("words", "fields", "expected"),
    [
        ("on 15 January 2024", {}, "2024-01-15"),
        ("on Jan. 15th, 2024", {}, "2024-01-15"),
        ("on 15-JAN-2024", {}, "2024-01-15"),
        ("on [**2101-3-4**]", {}, "2101-03-04"),
        ("on [**3-4**]", {"date": "2101-03-09"}, "2101-03-04"),
        ("on [**Month (only) 2019**]", TODAY, ""),
        ("on ___", TODAY, ""),
        ("in February 2024", {}, "2024-02-01..2024-02-29"),
        ("in 2019", {}, "2019-01-01..2019-12-31"),
        ("in December", TODAY, "2023-12-01..2023-12-31"),
        ("in December", {}, ""),
        ("on 25/03/2024", {}, "2024-03-25"),
        ("on 03/04/2024", {}, ""),
        ("on 03/04/2024", {"date_order": "dmy"}, "2024-04-03"),
        ("on 03/04/24", {"date_order": "mdy", **TODAY}, "2024-03-04"),
        ("on 31 February 2024", {}, ""),
        ("3 weeks ago", TODAY, "2024-02-15..2024-02-21"),
        ("3 weeks ago", {}, ""),
        ("two to three days ago", TODAY, "2024-03-07..2024-03-08"),
        ("yesterday", TODAY, "2024-03-09"),
        ("for the past 5 days", TODAY, "2024-03-05..2024-03-10"),
        ("before May 2020", {}, "..2020-05-31"),
        ("since May 2020", {}, "2020-05-01.."),
        ("from 1 May 2020 to 3 June 2020", {}, "2020-05-01..2020-06-03"),
        ("on 1 May 2020 for 10 days", {}, "2020-05-01..2020-05-11"),
        ("on hospital day 3", {"admitted": "2024-03-01"}, "2024-03-03"),
        ("2 days before admission", {"admitted": "2024-03-01"}, "2024-02-28"),
        ("after 2000 mg, at 54 years old, with 5/5 strength", TODAY, ""),
    ],
)
def test_a_time_dates_its_event(tmp_path, words, fields, expected):
    assert stated(mentions(tmp_path, f"{{Rash}} {words}.", **fields)[0]) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "{Colectomy} on 1 May 2020. {Walked}. On postoperative day 2, {fever}.",
            "2020-05-01  2020-05-03",
        ),
        ("{Fever} on 1 May 2020. Two days later, a {rash}.", "2020-05-01 2020-05-03"),
        (
            "{Aspirin} on 1 May 2020. {Fever}. A {rash} came 3 days after starting {aspirin}.",
            "2020-05-01  2020-05-04 ",
        ),
        ("{Fever} on 1 May 2020 and {rash} on 9 May.", "2020-05-01 2020-05-09"),
        (
            "On 1 May 2020 {fever} and {cough}, and on 9 May {rash}.",
            "2020-05-01 2020-05-01 2020-05-09",
        ),
        ("She has {gout}, and started {aspirin} on 1 May 2020.", " 2020-05-01"),
        ("On 1 May 2020 she was {admitted} with a history of {stroke}.", "2020-05-01 "),
        ("DOB: 1 May 1950 {fever}", ""),
    ],
)
def test_each_event_gets_its_own_time(tmp_path, marked, expected):
    assert " ".join(map(stated, mentions(tmp_path, marked))) == expected


def test_in_an_undated_note_times_stay_offsets(tmp_path):
    found = mentions(
        tmp_path, "{Rash} {3 weeks ago|Date}. {Fever} two days later. {Pain} for {a day|Date}."
    )
    assert [mention.get("offset") for mention in found[1:3]] == [
        {"anchor": "note", "min_days": -24, "max_days": -18},
        {"anchor": "note", "min_days": -22, "max_days": -16},
    ]
    assert found[4]["duration"] == {"min_days": 1, "max_days": 1}
    assert {mention[end] for mention in found for end in ("earliest", "latest")} == {None}


def test_events_are_related_to_the_notes_date(tmp_path):
    marked = (
        "She had {gout}. She has a {rash}. She continues {aspirin}. We will get a {scan}. "
        "{Visit} on 1 May 2024."
    )
    found = [mention["doc_time_rel"] for mention in mentions(tmp_path, marked, **TODAY)]
    assert found == ["BEFORE", "OVERLAP", "BEFORE_OVERLAP", "AFTER", "AFTER"]


def test_two_episodes_are_two_events_in_order(tmp_path):
    (row,) = build(
        tmp_path / "w", [{"text": "Fever resolved. A week later fever returned."}]
    ).values()
    first, second = (m for m in row["mentions"] if m["text"].lower() == "fever")
    assert first["cui"] == second["cui"] and first["moment"] < second["moment"]


def test_dates_overrule_the_order_of_the_text_and_spread_along_the_timeline(tmp_path):
    texts = [
        "{Fever} began on 9 May 2020. Then, subsequently, a {rash} followed on 1 May 2020.",
        "{Amoxicillin} was started on 1 May 2020. She later developed a {rash}. She was "
        "{discharged} on 9 May 2020.",
    ]
    against, between = build(
        tmp_path / "w", [timed_note(t, note_id=str(n), patient_id="p") for n, t in enumerate(texts)]
    ).values()
    assert against["timeline"] == [
        {"source": "m1", "target": "m0", "relation": "BEFORE", "probability": 1}
    ]
    rash = between["mentions"][1]
    assert "2020-05-01" <= rash["earliest"] <= rash["latest"] <= "2020-05-09"
    assert rash["earliest_basis"] == rash["latest_basis"] == "inferred"


def test_a_patients_notes_are_joined_and_a_new_one_redoes_that_patient_alone(built, tmp_path):
    before = contents(built / "tables")
    notes = [
        timed_note("On POD 3 she had {fever}.", note_id="a", patient_id="p", date="2020-05-06"),
        timed_note(
            "{Fever} on 28 April 2020. {Colectomy} on 1 May 2020.",
            note_id="b",
            patient_id="p",
            date="2020-05-01",
        ),
    ]
    assert (
        kgbuild.build(write_jsonl(tmp_path / "n.jsonl", notes), built)["predict"]["predicted"] == 2
    )
    workspace = Workspace(built)
    patient = workspace.patients(workspace.shard_of("p"))["p"]
    assert [(event.text, event.earliest) for event in patient.events] == [
        ("Fever", "2020-04-28"),
        ("Colectomy", "2020-05-01"),
        ("fever", "2020-05-04"),
    ]
    assert set(patient.joins) == {
        ("b", "m1", "a", "m0", "BEFORE"),
        ("b", "m0", "a", "m0", "SAME_CONCEPT"),
    }
    kept = {name: table for name, table in before.items() if not name.name.startswith("answers")}
    assert kept.items() <= contents(built / "tables").items()


# For each model-written summary: words, their flags, stated date and relation to admission.
HOSPITAL = {
    "cardiac": {
        "hypertension": ("", "", "BEFORE"),
        "nausea": ("negated", "", "BEFORE"),
        "appendectomy": ("", "2085-01-01..2085-12-31", "BEFORE"),
        "stroke": ("family", "", "BEFORE"),
        "colon cancer": ("family", "", "BEFORE"),
        "atrial fibrillation": ("", "2101-03-07", "AFTER"),
        "pneumonia": ("uncertain", "", "AFTER"),
        "pulmonary embolism": ("negated", "", "AFTER"),
        "echocardiogram": ("hypothetical", "2101-03-20..2101-03-26", "AFTER"),
        "bleeding": ("hypothetical", "", "AFTER"),
    },
    "capitals": {
        "cough": ("", "2023-11-17..2023-11-20", "BEFORE_OVERLAP"),
        "hemoptysis": ("negated", "", "BEFORE"),
        "asthma": ("family", "", "BEFORE"),
        "ceftriaxone": ("", "2023-11-20", "OVERLAP"),
        "rash": ("", "2023-11-22", "AFTER"),
    },
    "blanks": {
        "methotrexate": ("", "", None),
        "jaundice": ("negated", "", None),
        "lymphoma": ("family", "", None),
        "biopsy": ("hypothetical", "", None),
    },
}


@pytest.mark.parametrize("name", HOSPITAL)
def test_hospital_style(tmp_path, name):
    kgbuild.build(ROOT / "tests" / "hospital" / f"{name}.txt", tmp_path / "w")
    found = exported(tmp_path / "w")[name]["mentions"]
    assert not [
        m["text"] for m in found if "___" in m["text"] or "Name" in m["text"] or "Date" in m["text"]
    ]
    for words, expected in HOSPITAL[name].items():
        mention = next(m for m in found if words.split()[-1] in m["text"].lower())
        flags = " ".join(
            f for f in ("negated", "uncertain", "hypothetical", "family") if mention[f]
        )
        assert (words, flags, stated(mention), mention["admission_rel"]) == (words, *expected)
