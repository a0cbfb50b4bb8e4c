import math
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from kgbuild.records import Link, Mention
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import LABELS
from kgbuild.temporal.pairs import candidate_pairs
from kgbuild.temporal.scores import given_pairs
from kgbuild.temporal.timeline import reconcile


@st.composite
def notes(draw, longest):
    gaps = draw(st.lists(st.integers(2, 9), max_size=longest))
    mentions = [Mention(str(i), sum(gaps[:i]), sum(gaps[:i]) + 1) for i in range(len(gaps))]
    odds = st.tuples(*[st.integers(1, 100).map(lambda n: n / 100)] * 3)
    return mentions, {pair: draw(odds) for pair in candidate_pairs(mentions)}


@given(notes(5))
def test_the_timeline_is_the_likeliest_of_all_orders(note):
    mentions, odds = note

    def likelihood(times):
        signs = ((times[int(a)] > times[int(b)]) - (times[int(a)] < times[int(b)]) for a, b in odds)
        return math.prod(row[sign + 1] for row, sign in zip(odds.values(), signs, strict=True))

    best = max(map(likelihood, product(range(len(mentions)), repeat=len(mentions))))
    closure = Closure(reconcile(mentions, odds))
    chosen = math.prod(row[LABELS.index(closure.relation(*pair))] for pair, row in odds.items())
    assert chosen == pytest.approx(best, rel=1e-5)


@given(notes(20))
def test_it_has_no_contradiction_and_no_implied_link_and_the_nearest_come_first(note):
    mentions, odds = note
    links = reconcile(mentions, odds)
    assert not Closure(links).contradictory
    assert all(Closure(links).relation(*pair) for pair in odds)
    assert not any(Closure(set(links) - {link}).relation(*link[:2]) for link in links)
    distances = [mentions[int(b)].start - mentions[int(a)].end for a, b, *_ in links]
    assert distances == sorted(distances)


def test_nothing_follows_from_two_things_before_a_third():
    assert Closure([Link("a", "b", "BEFORE"), Link("c", "b", "BEFORE")]).relation("a", "c") is None


def test_a_cycle_is_reported():
    closure = Closure(
        [Link("a", "b", "BEFORE"), Link("b", "c", "OVERLAP"), Link("a", "c", "AFTER")]
    )
    assert closure.contradictory and closure.relation("a", "b") is None


@given(st.lists(st.tuples(*[st.sampled_from(LABELS)] * 2), min_size=1))
def test_scores_agree_with_scikit_learn(outcomes):
    gold, predicted = zip(*outcomes, strict=True)
    scores = given_pairs(Counter(outcomes))
    macro = f1_score(gold, predicted, labels=LABELS, average="macro", zero_division=0)
    assert scores["macro_f1"] == pytest.approx(100 * macro)
    assert scores["accuracy"] == pytest.approx(100 * accuracy_score(gold, predicted))
