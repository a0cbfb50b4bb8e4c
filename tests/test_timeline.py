"""Reconciling a note's pairs into one timeline."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kgbuild.records import Mention, Pair, Span
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import Scheme
from kgbuild.temporal.timeline import Odds, reconcile

SCHEMES = [Scheme(), Scheme.of(["CONTAINS", "BEGINS-ON", "SIMULTANEOUS"])]


def mentions_of(count):
    return [Mention(str(n), n * n, n * n + 1) for n in range(count)]


def timeline(rows, related=1.0):
    pairs = [Pair(*ends) for ends in combinations("012", 2)]
    odds = Odds(pairs, np.ones(3) * related, np.array(rows), np.ones(3))
    return {link[:3] for link in reconcile(mentions_of(3), odds, Scheme(), {}, [])}


@given(st.integers(0, 9), st.sampled_from(SCHEMES), st.integers(0, 1000))
def test_it_has_no_contradiction_or_implied_link_and_never_goes_against_dates(count, scheme, seed):
    chance, mentions = np.random.default_rng(seed), mentions_of(count)
    pairs = [Pair(a.id, b.id) for a, b in combinations(mentions, 2)]
    odds = Odds(
        pairs,
        chance.random(len(pairs)),
        chance.dirichlet([1] * len(scheme.labels), len(pairs)),
        chance.random(len(pairs)),
    )
    spans = {
        m.id: Span("calendar", *sorted(chance.integers(0, 9, 2).tolist())) for m in mentions[::2]
    }
    links = reconcile(mentions, odds, scheme, spans, [])
    closure = Closure(links, scheme.intervals)
    assert not closure.contradictions
    assert not any(Closure(set(links) - {link}, scheme.intervals).implies(link) for link in links)
    assert not any(link.relation.endswith("_INV") for link in links)
    gaps = [abs(int(a) ** 2 - int(b) ** 2) for a, b, *_ in links]
    assert gaps == sorted(gaps)
    for a, b in ((a, b) for a in spans for b in spans if spans[a].high < spans[b].low):
        assert closure.start(a) != closure.start(b)
        assert not closure.points.precedes(closure.start(b), closure.start(a))


def test_the_least_likely_link_of_a_cycle_gives_way():
    before, after, doubtful = [0.9, 0.05, 0.05], [0.05, 0.05, 0.9], [0.5, 0.1, 0.4]
    assert timeline([before, after, doubtful]) == {("0", "1", "BEFORE"), ("0", "2", "AFTER")}


def test_an_unlikely_pair_gets_no_relation():
    assert timeline([[0.9, 0.05, 0.05]] * 3, np.array([0.9, 0.1, 0.1])) == {("0", "1", "BEFORE")}
