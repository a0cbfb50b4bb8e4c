import gzip
import json
from collections import Counter

import pytest
from helpers import exported, note, write_jsonl
from helpers import read_notes as read

import kgbuild
from kgbuild import KgbuildError
from kgbuild.temporal.pairs import gold_labels, gold_pairs


def brat(folder, text, standoff):
    (folder / "n.txt").write_bytes(text.encode())
    (folder / "n.ann").write_bytes(standoff.encode())
    return folder


def test_crlf_keeps_offsets(tmp_path):
    (found,) = read(brat(tmp_path, "No fever.\r\nStarted aspirin.", "T1\tDrug 19 26\taspirin\r\n"))
    assert found.mentions[0].words(found.text) == "aspirin"


def test_a_split_span_is_one_mention(tmp_path):
    standoff = "T1\tSign 0 8;17 21\tleft arm pain \nE1\tSign:T1 \n"
    (found,) = read(brat(tmp_path, "left arm and leg pain", standoff))
    assert [(m.id, m.words(found.text)) for m in found.mentions] == [("E1", "left arm pain")]


def test_offsets_that_miss_their_text_name_the_note_and_the_id(tmp_path):
    with pytest.raises(KgbuildError, match=r"n\.ann, line 1.*T1") as caught:
        read(brat(tmp_path, "No fever.", "T1\tSign 2 7\tfever\n"))
    assert "fever" not in str(caught.value)


def test_overlap_sets_become_neighbours_in_text_order(tmp_path):
    spans = "".join(f"T{i}\tSign {2 * i} {2 * i + 1}\t{c}\n" for i, c in enumerate("abcd"))
    relations = "*\tOVERLAP T2 T0 T1\nR1\tAFTER Arg1:T3 Arg2:T2\t\nR2\tMODIFY Arg1:T0 Arg2:T3\n"
    (found,) = read(brat(tmp_path, "a b c d", spans + relations))
    assert [(*pair, gold_labels(found)[pair]) for pair in gold_pairs(found)] == [
        ("T0", "T1", "OVERLAP"),
        ("T1", "T2", "OVERLAP"),
        ("T2", "T3", "BEFORE"),
    ]


def test_links_have_no_say_in_which_spans_are_mentions(tmp_path):
    standoff = "T1\tSign 0 1\ta\nT2\tSign 2 3\tb\nT3\tSite 4 5\tc\nE1\tSign:T1\nE2\tSign:T2\n"
    links = "R1\tBEFORE Arg1:T1 Arg2:E2\nR2\tBEFORE Arg1:E2 Arg2:T3\n"
    (found,) = read(brat(tmp_path, "a b c", standoff + links))
    assert [mention.id for mention in found.mentions] == ["E1", "E2"]
    assert gold_pairs(found) == (("E1", "E2"),)


@pytest.mark.parametrize("line", ["T1 Sign 0 1 a", "T1\tSign 0\ta", "E1\tSign", "X1\tSign 0 1\ta"])
def test_a_malformed_brat_line_is_placed(tmp_path, line):
    with pytest.raises(KgbuildError, match=r"n\.ann, line 2"):
        read(brat(tmp_path, "a", f"\n{line}\n"))


def test_dangling_links_are_skipped_and_counted(tmp_path):
    links = [
        {"source": "m0", "target": "m1", "relation": "before"},
        {"source": "m0", "target": "gone", "relation": "BEFORE"},
        {"source": "m0", "target": "m1", "relation": ""},
    ]
    skipped = Counter()
    (found,) = read(write_jsonl(tmp_path / "n.jsonl", [note("{a} {b}", links=links)]), skipped)
    assert [link.relation for link in found.links] == ["BEFORE"]
    assert skipped.total() == 2


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    rows = [note("😷 {fever}\u2028", note_id=7), note("{cough}", note_id=8, date="2024-03-10")]
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (tmp_path / "odd.jsonl.gz").write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    found = read(tmp_path / "odd.jsonl.gz")
    assert found == read(write_jsonl(tmp_path / "clean.jsonl", rows))
    assert (found[0].patient_id, found[0].mentions[0].words(found[0].text)) == ("7", "fever")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "SECRET', "Invalid JSON"),
        ('{"body": "SECRET"}', "text: Field required"),
        ('{"text": "SECRET", "date": "03/04/2024"}', "YYYY-MM-DD"),
        ('{"text": "SECRET", "mentions": [{"start": 2, "end": 99}]}', "outside"),
        ('{"text": "SECRET", "mentions": [{"start": 0, "end": 2, "text": "CR"}]}', "offsets"),
        ('{"text": "SECRET", "pairs": [{"source": "a", "target": "b"}]}', "two mentions"),
        ('{"text": "SECRET", "note_id": "n-1"}', "also on a different note"),
    ],
)
def test_a_bad_line_is_named_but_not_quoted(tmp_path, line, cause):
    (tmp_path / "n.jsonl").write_text(f'{{"text": "fine"}}\n{line}\n')
    with pytest.raises(KgbuildError, match=rf"n\.jsonl, line 2.*{cause}") as caught:
        kgbuild.link(tmp_path / "n.jsonl", tmp_path / "w")
    assert "SECRET" not in str(caught.value)


XMI = """<?xml version="1.0" encoding="UTF-8"?>
<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:c="urn:custom">
<c:EVENT xmi:id="1" begin="4" end="9" TLINK="7 8"/><c:TIMEX3 xmi:id="2" begin="10" end="15"/>
<c:BODYPART xmi:id="3" begin="0" end="2"/><c:CLINENTITY begin="4" end="9" entityID="C0015967"/>
<c:Link xmi:id="7" role="ENDS-ON" target="2"/><c:Link xmi:id="8" role="BEFORE" target="3"/>
<c:Sofa xmi:id="9" sofaString="😷&#13;&#10;Fever today"/></xmi:XMI>"""


def test_xmi_offsets_count_utf16_units(tmp_path):
    (tmp_path / "n.xml").write_text(XMI)
    (found,) = read(tmp_path)
    assert [(m.words(found.text), m.kind) for m in found.mentions] == [
        ("Fever", "event"),
        ("today", "time"),
    ]
    assert found.gold_concepts == ((3, 8, "C0015967"),)
    assert [gold_labels(found)[pair] for pair in gold_pairs(found)] == ["BEFORE"]


def test_an_export_reads_back_the_same(built, tmp_path):
    before = exported(built)
    kgbuild.build(built.with_suffix(".jsonl"), tmp_path / "again")
    assert exported(tmp_path / "again") == before


@pytest.mark.parametrize(
    ("split", "pairs"), [("maccrobat/train", 7174), ("maccrobat/test", 1595), ("e3c/test", 1426)]
)
def test_the_corpora_give_their_known_number_of_gold_pairs(data, split, pairs):
    assert sum(len(gold_pairs(found)) for found in read(data / split)) == pairs
