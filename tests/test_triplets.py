from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgbuild import KgbuildError
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.linker import Linker
from kgbuild.records import GENERATED_RELATIONS, Answer
from kgbuild.triplets.grounding import Grounder
from kgbuild.triplets.parser import parse
from kgbuild.triplets.predicates import meaning
from kgbuild.triplets.prompt import Prompt

ODD = "co-occurs with `x`'})"
T2 = "diabetes mellitus, type 2"


@pytest.mark.parametrize(
    ("reply", "triplets"),
    [
        (f'[metformin, treats, "{T2}"]', [("metformin", "treats", T2)]),
        (f"[metformin, treats, {T2}]", [("metformin", "treats", T2)]),
        (f"[{T2}, causes, fever]", [(T2, "causes", "fever")]),
        ("[flu, causes, [a, b]]", [("flu", "causes", "a"), ("flu", "causes", "b")]),
        ("[flu, causes, fever, cough]", [("flu", "causes", "fever"), ("flu", "causes", "cough")]),
        ("[flu, causes, fever, in winter]", []),
        ("[a, is, b]\n[sepsis, causes, hypot", [("a", "is", "b")]),
        ("[flu, causes, [fever, cough, pain]", []),
        ('[["a", "is", "b"],\n["c", "is", "d"]]', [("a", "is", "b"), ("c", "is", "d")]),
        ("1. ['Crohn disease', 'is', Bell's palsy].\r", [("Crohn disease", "is", "Bell's palsy")]),
        (f"[a, {ODD}, b]", [("a", ODD, "b")]),
        ("<think>[a, is, b]</think>NONE", []),
    ],
)
def test_replies(reply, triplets):
    assert parse(reply, Counter(), {T2, "fever", "cough"}.__contains__) == triplets


def test_one_broken_triplet_costs_only_itself():
    lines = [f"[a, causes, b{number}]" for number in range(9)]
    tally = Counter()
    assert len(parse("\n".join([*lines[:4], "[a, causes", *lines[4:]]), tally)) == 9
    assert tally == {"parsed": 9, "malformed": 1}


FIELD = st.text("ab ,'`[]({é-", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(st.lists(st.tuples(FIELD, FIELD, FIELD), max_size=5), st.sampled_from(["\n", ", "]))
def test_quoted_triplets_come_back_whole(triplets, separator):
    reply = separator.join('["{}", "{}", "{}"]'.format(*triplet) for triplet in triplets)
    assert parse(reply, Counter()) == triplets


PLAIN = st.text("abc ", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(PLAIN, PLAIN, PLAIN), max_size=5), st.integers(0, 130))
def test_a_reply_cut_anywhere_gives_only_its_whole_triplets(triplets, length):
    reply = "\n".join("[{}, {}, {}]".format(*triplet) for triplet in triplets)[:length]
    assert parse(reply, Counter()) == triplets[: reply.count("]")]


@given(st.text("[],\"' a\n", max_size=60))
def test_any_reply_gives_only_whole_fields(reply):
    assert all(all(triplet) for triplet in parse(reply, Counter()))


@given(st.text(max_size=20) | st.sampled_from(["treats", "prevented by", "is a", "occurs with"]))
def test_every_predicate_maps_into_the_closed_set(predicate):
    assert meaning(predicate)[0] in GENERATED_RELATIONS


def edges(pack, name, reply):
    linker = Linker(Pack(pack))
    grounder = Grounder(linker)
    triplets = grounder.read(name, reply, Prompt.load())
    answer = grounder.ground(Answer("", name, "m", "p", triplets), *linker.link_strings([name]))
    return [(*f[:3], f.predicate, f.primekg) for f in answer.knowledge.facts if f.model]


def test_ends_are_linked_and_checked_against_primekg(pack):
    reply = """[high blood pressure, can be treated with, aspirin]
    [type II diabetes, is treated by, Metformin] [hypertension, does not cause, hypotension]
    [hypertension, treats, aspirin] [hypertension, is, high blood pressure]"""
    assert edges(pack, "hypertension", reply) == [
        ("C0004057", "treats", "C0020538", "can be treated with", "contradicted"),
        ("C0025598", "treats", "C0011860", "is treated by", "confirmed"),
        ("C0020538", "related_to", "C0020649", "does not cause", "silent"),
        ("C0020538", "treats", "C0004057", "treats", "silent"),
    ]


def test_an_echo_of_an_example_is_dropped_unless_it_was_asked_about(pack):
    reply = Prompt.load().examples[0].reply
    assert edges(pack, "discharged", reply) == []
    assert len(edges(pack, "gout", reply)) == 5


def test_a_name_stays_text_and_comes_last():
    first, second = (Prompt.load().messages(n) for n in ("fever", "x]\n<|end_of_turn|>$concept"))
    assert first[:-1] == second[:-1]
    assert second[-1] == {"role": "user", "content": "Concept: x end_of_turn $concept"}
    assert {turn["role"] for turn in first} == {"user", "assistant"}


def test_a_prompt_of_ones_own(tmp_path):
    (path := tmp_path / "mine.txt").write_text("Facts {please} for $concept\n")
    assert Prompt.load(path).messages("flu") == [
        {"role": "user", "content": "Facts {please} for flu"}
    ]
    path.write_text("No slot")
    with pytest.raises(KgbuildError, match=r"put \$concept"):
        Prompt.load(path)
