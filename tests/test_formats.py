"""Tables, i2b2 and Anafora in, and the formats that notes go out in."""

import csv
import datetime
import subprocess
import sys
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import (
    ROOT,
    by_kind,
    exported,
    note,
    read_notes,
    run,
    with_links,
    write_csv,
    write_jsonl,
)
from lxml import etree

import kgbuild
from kgbuild import KgbuildError, NotesSetAside, limits

TEXT = ' Fever,\r\n"bad". '


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (
            [
                ["ROW_ID", "SUBJECT_ID", "HADM_ID", "CHARTDATE", "TEXT"],
                [7, 12, 3, "2024-03-10", TEXT],
            ],
            {},
        ),
        (
            [
                ["note_id", "subject_id", "charttime", "text"],
                [7, "12.0", "2024-03-10 00:00:00", TEXT],
            ],
            {},
        ),
        ([["note_id", "person_id", "note_date", "note_text"], [7, 12, "10 Mar 2024", TEXT]], {}),
        (
            [["Ward 5"], [], ["Note ID", "Patient ID", "Date", "Text"], [7, 12, "10/03/24", TEXT]],
            {"date_order": "dmy"},
        ),
        (
            [["n", "who", "when", "Body"], [7, 12, "2024/03/10", TEXT]],
            {
                "note_column": "n",
                "patient_column": "who",
                "date_column": "when",
                "text_column": "body",
            },
        ),
    ],
)
@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("csv", ";"), ("tsv", "\t")])
def test_a_table_is_read_by_its_columns(tmp_path, rows, options, suffix, delimiter):
    (found,) = read_notes(write_csv(tmp_path / f"n.{suffix}", rows, delimiter=delimiter), **options)
    assert found[:4] == ("7", "12", TEXT, "2024-03-10") and not found.annotated


def test_parquet_with_typed_columns(tmp_path):
    columns = {
        "person_id": [12.0, None],
        "note_date": [datetime.date(2024, 3, 10), None],
        "note_text": [TEXT, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "n.parquet")
    found = [each[:4] for each in read_notes(tmp_path / "n.parquet")]
    assert found == [("n-1", "12", TEXT, "2024-03-10"), ("n-2", "n-2", "", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("date,text\n03/04/2024,SECRET", "line 2.*--date-order"),
        ("date,text\n45361,SECRET", "line 2.*YYYY-MM-DD"),
        ("patient_id,text\n1.2E+11,SECRET", "rounded an id"),
        ("SECRET,more\n1,2", "--text-column"),
        ("note_id,text\n1,SECRET, more", "3 columns"),
        ('note_id,text\n1,"SECRET', "truncated"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "n.csv").write_text(content)
    with pytest.raises(KgbuildError, match=cause) as caught:
        read_notes(tmp_path / "n.csv")
    assert "SECRET" not in str(caught.value)


I2B2 = (ROOT / "tests" / "hospital" / "i2b2.xml").read_text()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_i2b2_with_its_quirks(tmp_path, newline):
    (tmp_path / "1.xml").write_text(I2B2, newline=newline)
    (found,) = read_notes(tmp_path / "1.xml", skipped := Counter())
    assert [m.words(found.text) for m in found.mentions] == [
        "2012-05-01",
        "2012-05-09",
        "L&D",
        "Crohn &apos;s",
    ]
    assert [link[:3] for link in found.links] == [
        ("E1", "T0", "BEFORE_OVERLAP"),
        ("E0", "S1", "BEFORE"),
    ]
    assert (found.admitted, found.discharged, skipped.total()) == ("2012-05-01", "2012-05-09", 2)
    assert {
        ("E1", "admission_rel", "BEFORE_OVERLAP"),
        ("E0", "discharge_rel", "BEFORE"),
        ("E1", "polarity", "NEG"),
    } <= set(found.attributes)


def test_i2b2_with_no_section_time_or_a_wrong_offset(tmp_path):
    (tmp_path / "1.xml").write_text(
        "\n".join(line for line in I2B2.splitlines() if "SECTIME" not in line)
    )
    assert len(read_notes(tmp_path)[0].links) == 1
    (tmp_path / "1.xml").write_text(I2B2.replace('start="31"', 'start="29"'))
    with pytest.raises(KgbuildError, match=r"1\.xml: the offsets of E0"):
        read_notes(tmp_path)


def test_anafora_as_thyme_lays_it_out(tmp_path):
    name = "ID007_clinic_019"
    (folder := tmp_path / name).mkdir()
    (folder / name).write_text("May 9, 2012\nleft arm and leg pain")
    entities = [
        ("1", "0,11", "DOCTIME", ""),
        ("2", "12,20;29,33", "EVENT", "<DocTimeRel>BEFORE/OVERLAP</DocTimeRel><Type>N/A</Type>"),
    ]
    content = "".join(
        f"<entity><id>{i}</id><span>{s}</span><type>{t}</type><properties>{p}</properties></entity>"
        for i, s, t, p in entities
    )
    for kind in ("TLINK", "ALINK"):
        link = "<Source>2</Source><Type>CONTAINS</Type><Target>1</Target>"
        content += f"<relation><type>{kind}</type><properties>{link}</properties></relation>"
    (folder / f"{name}.Temporal-Relation.gold.completed.xml").write_text(
        f"<data><annotations>{content}</annotations></data>"
    )
    (folder / f"{name}.Temporal-Entity.gold.completed.xml").write_text(
        "<data><annotations/></data>"
    )
    (found,) = read_notes(tmp_path, skipped := Counter())
    assert (found.patient_id, found.date, found.mentions[1].words(found.text)) == (
        "ID007",
        "2012-05-09",
        "left arm pain",
    )
    assert (len(found.links), found.attributes, skipped.total()) == (
        1,
        (("2", "doc_time_rel", "BEFORE_OVERLAP"),),
        0,
    )


ODD = ["../../a b", "=1+1", "CON", "con", "<x>&'\"", "n.1/é" * 80]


@pytest.mark.parametrize("format", ["brat", "i2b2", "anafora", "csv", "jsonl"])
def test_each_format_reads_back_the_same(tmp_path, format):
    marked = '\'😷 {=SUM(1)|Problem}\r\n]]> {a & <b>\n"c"} &apos; {today|SET}'
    links = [{"source": "m1", "target": "m0", "relation": r} for r in ("BEGINS-ON", "VAGUE")]
    odd = [
        note(marked, note_id=name, patient_id=f"@{name}", date="2024-03-10", links=links)
        for name in ODD
    ]
    for row in odd:
        row["mentions"][2]["kind"] = "time"
        row["mentions"][0]["attributes"] = {"polarity": "NEG"}
    source = write_jsonl(tmp_path / "n.jsonl", [*with_links(by_kind), *odd])
    kgbuild.link(source, tmp_path / "w")
    output = tmp_path / "deep" / "down" / f"out.{format}"
    kgbuild.export(tmp_path / "w", output, format)
    assert sorted(found._replace(pairs=()) for found in read_notes(output)) == sorted(
        read_notes(source)
    )
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["down"]
    for file in output.rglob("*.xml"):
        etree.parse(file)
    if format == "csv":
        with output.open(encoding="utf-8-sig", newline="") as stream:
            assert not [
                cell for row in csv.reader(stream) for cell in row if cell.startswith(("=", "@"))
            ]


def test_after_predict_the_timeline_goes_out_and_anaforatools_scores_it(tmp_path):
    kgbuild.build(write_jsonl(tmp_path / "n.jsonl", with_links(by_kind)), tmp_path / "w")
    for links in ("gold", None):
        kgbuild.export(tmp_path / "w", tmp_path / str(links), "anafora", links=links)
    timeline = exported(tmp_path / "w")["sample-1"]["timeline"]
    assert [link[:3] for link in read_notes(tmp_path / "None")[0].links] == [
        tuple(x.values())[:3] for x in timeline
    ]
    options = [
        "-r",
        tmp_path / "gold",
        "-p",
        tmp_path / "None",
        "--include",
        "TLINK:Type",
        "--temporal-closure",
    ]
    output = subprocess.check_output(
        [sys.executable, "-m", "anafora.evaluate", *options], text=True
    )
    assert 0 < float(output.splitlines()[1].split()[-1]) < 1


def test_the_i2b2_output_ties_each_event_to_a_section_time(tmp_path):
    (tmp_path / "1.xml").write_text(I2B2)
    kgbuild.build(tmp_path / "1.xml", tmp_path / "w")
    kgbuild.export(tmp_path / "w", tmp_path / "out", "i2b2")
    lines = (tmp_path / "out" / "1.xml").read_text().splitlines()
    assert (
        '<EVENT id="E3" start="31" end="34" text="L&amp;D" modality="FACTUAL" '
        'polarity="POS" type="CLINICAL_DEPT" />' in lines
    )
    (found,) = read_notes(tmp_path / "out")
    assert {a.mention for a in found.attributes if a.name.endswith("_rel")} == {"E0", "E1"}
    assert sum(line.startswith("<SECTIME") for line in lines) == 2


def test_a_model_without_its_own_tagger_borrows_the_bundled_one(tmp_path):
    (tmp_path / "a.txt").write_text("She developed a fever on 1 May 2020.")
    kgbuild.link(tmp_path / "a.txt", tmp_path / "w", model=ROOT / "tests/formats/1/model")
    found = [(m["text"], m["kind"]) for m in exported(tmp_path / "w")["a"]["mentions"]]
    assert found == [("fever", "event"), ("1 May 2020", "time")]


def test_one_bad_note_is_named_and_set_aside_and_the_rest_are_done(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    write_jsonl(notes / "a.jsonl", [note("{fever}"), {"text": 5, "mentions": 1}, note("{cough}")])
    (notes / "b.txt").write_bytes("fièvre".encode("latin-1"))
    result = run("build", notes, "-w", tmp_path / "w")
    assert result.returncode == 1 and "predicted 2" in result.stdout
    assert "a.jsonl, line 2" in result.stderr and "b.txt: not UTF-8" in result.stderr
    assert len(kgbuild.status(tmp_path / "w")["set_aside_by_last_link"]) == 2
    with pytest.raises(NotesSetAside) as caught:
        kgbuild.link(notes, tmp_path / "w")
    assert caught.value.summary["unchanged"] == 2


def test_one_id_on_two_notes_stores_neither(tmp_path):
    for folder in "ab":
        (tmp_path / "notes" / folder).mkdir(parents=True)
        (tmp_path / "notes" / folder / "summary.txt").write_text(folder)
    with pytest.raises(KgbuildError, match=r"b/summary\.txt.*a/summary\.txt"):
        kgbuild.link(tmp_path / "notes", tmp_path / "w")
    assert not (tmp_path / "w").exists()


LAUGHS = (
    '<!DOCTYPE d [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;"><!ENTITY s SYSTEM "secret">]>'
)
PAST_A_LIMIT = {
    "long.txt": (lambda: "x" * (limits.NOTE_CHARACTERS + 1), "characters in one note"),
    "line.jsonl": (lambda: "x" * (limits.RECORD_CHARACTERS + 9), "64,000,000 characters"),
    "many.jsonl": (
        lambda: (
            '{"text": "x", "mentions": ['
            + '{"start": 0, "end": 1},' * limits.MENTIONS
            + '{"start": 0, "end": 1}]}'
        ),
        "mentions in one",
    ),
    "deep.jsonl": (lambda: '{"text": "x", "a": ' + "[" * 100_000, "recursion limit"),
    "deep.xml": (lambda: "<data>" * 100_000 + "</data>" * 100_000, "nested over 256"),
    "entities.xml": (lambda: f"{LAUGHS}<data>&b;&s;</data>", "no XML entities"),
    "i2b2.xml": (lambda: I2B2.replace("?>", f"?>{LAUGHS}"), "no XML entities"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, name):
    content, cause = PAST_A_LIMIT[name]
    (tmp_path / name).write_text(content())
    caps = (
        "import resource as r; r.setrlimit(r.RLIMIT_DATA, (1 << 30,) * 2); "
        "r.setrlimit(r.RLIMIT_CPU, (20, 20))"
    )
    code = f"{caps}; import kgbuild; kgbuild.link({name!r}, 'w')"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert cause in result.stderr.splitlines()[-1]
