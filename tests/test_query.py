import pandas
import pytest
from helpers import note, run, write_csv, write_jsonl

import kgbuild
from kgbuild import KgbuildError

ASKED = ("methotrexate", "abnormal liver function tests")
NOTES = {
    "within": "Methotrexate on 15 January 2024. Raised ALT on 2 April 2024.",
    "too long": "Methotrexate on 1 September 2023. Raised ALT on 2 April 2024.",
    "reversed": "Methotrexate on 9 May 2024. Raised ALT on 2 April 2024.",
    "vague": "Methotrexate in January 2024. Raised ALT in April 2024.",
    "order": "Methotrexate was started. Later she had raised ALT.",
    "years": "Methotrexate was started. Two years later she had raised ALT.",
    "negated": "No methotrexate on 15 January 2024. Raised ALT on 2 April 2024.",
    "mother": "Her mother took methotrexate on 15 January 2024. Raised ALT on 2 April 2024.",
    "planned": "Methotrexate on 15 January 2024. Call if raised ALT on 2 April 2024.",
    "=drug only": "Methotrexate was started on 15 January 2024.",
}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    notes = [{"note_id": name, "text": text} for name, text in NOTES.items()]
    notes += [
        {
            "patient_id": "two notes",
            "date": "2024-01-15",
            "text": "Methotrexate was started today.",
        },
        {"patient_id": "two notes", "date": "2024-04-03", "text": "She had raised ALT yesterday."},
    ]
    kgbuild.link(write_jsonl(folder / "n.jsonl", notes), folder / "w")
    return folder / "w"


def verdicts(workspace, *names, **options):
    frame = kgbuild.query(workspace, *(names or ASKED), **{"within": 90, **options})
    return {row.patient_id: row.verdict for row in frame.itertuples() if row.verdict != "no"}


def test_each_patient_is_definite_possible_or_no(cohort):
    assert verdicts(cohort) == {
        "within": "definite",
        "two notes": "definite",
        "vague": "possible",
        "order": "possible",
    }
    assert verdicts(cohort, within=None)["too long"] == "definite"
    assert verdicts(cohort, "C0025677", "raised ALT|zorvalimab") == verdicts(cohort)


def test_an_answer_has_its_sentences_and_its_chain(cohort):
    frame = kgbuild.query(cohort, *ASKED, within=90).set_index("patient_id")
    assert len(frame) == len(NOTES) + 1
    assert frame.loc["within", "chain"].endswith("by 78 days")
    assert frame.loc["within", "second_sentence"] == "Raised ALT on 2 April 2024."
    assert frame.loc["order", "chain"].startswith("Methotrexate BEFORE")


def test_an_as_of_date_hides_later_and_undated_notes(cohort):
    assert verdicts(cohort, as_of="2024-04-02") == {}
    assert verdicts(cohort, as_of="2024-04-03") == {"two notes": "definite"}


def test_rows_of_a_table_count(cohort, tmp_path):
    rows = [
        ["subject_id", "charttime", "label"],
        ["=drug only", "2024-02-01 08:30:00", "Elevated ALT"],
        ["new", "2024-01-01", "C0025677"],
        ["new", "2024-01-02", "raised ALT"],
        ["new", "no date", "sodium"],
    ]
    table = write_csv(tmp_path / "labs.csv", rows)
    added = {"=drug only": "definite", "new": "definite"}
    assert (
        verdicts(cohort, table=table)
        == verdicts(cohort, table=pandas.read_csv(table))
        == verdicts(cohort) | added
    )
    assert verdicts(cohort, table=table, as_of="2024-01-01") == {}
    with pytest.raises(KgbuildError, match="no date column"):
        verdicts(cohort, table=write_csv(table, [["patient_id", "name"]]))


def test_the_command_prints_a_table_and_writes_csv(cohort, tmp_path):
    result = run("query", *ASKED, "-w", cohort, "--within", 90, "-o", tmp_path / "out.csv")
    assert "2 definite, 2 possible, 7 no" in result.stdout and "narrower" in result.stderr
    assert "'=drug only" in set(pandas.read_csv(tmp_path / "out.csv").patient_id)


@pytest.mark.parametrize("source", ["terms", "umls", "mesh"])
def test_narrower_concepts_come_from_the_vocabularys_hierarchy(tmp_path, source):
    names = {"C0000001": "cytotoxin", "C0000002": "antifolate", "C0000003": "methotrexate"}
    parents = {"C0000002": "C0000001", "C0000003": "C0000002"}
    (vocabulary := tmp_path / "v").mkdir()
    if source == "terms":
        vocabulary = write_csv(
            tmp_path / "v.csv",
            [["id", "name", "parents"], *([c, n, parents.get(c)] for c, n in names.items())],
        )
    elif source == "mesh":
        rows = [
            [f"D00000{n}", name, "", ".".join(["D27", "1", "2"][: n + 1])]
            for n, name in enumerate(names.values())
        ]
        vocabulary = write_csv(tmp_path / "v.tsv", rows, delimiter="\t")
    else:
        (vocabulary / "MRCONSO.RRF").write_text(
            "".join(f"{c}|ENG|P|L|PF|S|Y|A||||X|PT|1|{n}|0|N||\n" for c, n in names.items())
        )
        (vocabulary / "MRREL.RRF").write_text(
            "".join(
                f"{c}|A1|SCUI|PAR|{p}|A2|SCUI|inverse_isa|R1||X|X||Y|N||\n"
                for c, p in parents.items()
            )
        )
    kgbuild.index(None, vocabulary, tmp_path / "pack")
    text = "{Methotrexate} on 1 May 2020. {Antifolate} on 1 June 2020. {Rash} on 9 May 2020."
    kgbuild.link(
        write_jsonl(tmp_path / "n.jsonl", [note(text, note_id="p")]),
        tmp_path / "w",
        tmp_path / "pack",
    )
    assert verdicts(tmp_path / "w", "cytotoxin", "rash") == {"p": "definite"}
    assert verdicts(tmp_path / "w", "rash", "methotrexate") == {}
