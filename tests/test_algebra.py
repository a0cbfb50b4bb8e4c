"""The temporal algebra, against brute force over concrete intervals."""

from functools import cache
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgbuild.records import Link
from kgbuild.temporal.closure import Closure, reduction
from kgbuild.temporal.labels import LABELS, fold, inverse
from kgbuild.temporal.measures import UNRELATED, order_matrix

THYME = {
    "BEFORE": lambda a, b: a[1] < b[0],
    "AFTER": lambda a, b: b[1] < a[0],
    "OVERLAP": lambda a, b: a[0] < b[1] and b[0] < a[1],
    "SIMULTANEOUS": lambda a, b: a == b,
    "CONTAINS": lambda a, b: a[0] < b[0] and b[1] < a[1],
    "CONTAINS_INV": lambda a, b: b[0] < a[0] and a[1] < b[1],
    "BEGINS-ON": lambda a, b: a[0] == b[0],
    "ENDS-ON": lambda a, b: a[1] == b[1],
}
I2B2 = {
    **dict.fromkeys(("BEFORE", "BEFORE_OVERLAP", "ENDED_BY"), THYME["BEFORE"]),
    **dict.fromkeys(("AFTER", "BEGUN_BY"), THYME["AFTER"]),
    **dict.fromkeys(("OVERLAP", "SIMULTANEOUS", "DURING"), THYME["SIMULTANEOUS"]),
}
MEANINGS = {True: THYME, False: I2B2}
NAMES = {True: "abc", False: "abcde"}


@cache
def worlds(intervals):
    """Every arrangement. In i2b2, two events are either the same interval or apart."""
    spans = combinations(range(6), 2) if intervals else [(2 * n, 2 * n + 1) for n in range(5)]
    return [
        dict(zip(NAMES[intervals], own, strict=True))
        for own in product(list(spans), repeat=len(NAMES[intervals]))
    ]


def where(link, among, intervals):
    holds = MEANINGS[intervals][link.relation]
    return [world for world in among if holds(world[link.source], world[link.target])]


@st.composite
def link_sets(draw):
    intervals = draw(st.booleans())
    names = st.sampled_from(NAMES[intervals])
    links = st.builds(Link, names, names, st.sampled_from(list(MEANINGS[intervals])), st.none())
    return draw(st.lists(links, max_size=8)), intervals


@settings(max_examples=150)
@given(link_sets())
def test_closure_and_contradictions_are_those_of_concrete_intervals(case):
    links, intervals = case
    possible, contradicting = worlds(intervals), []
    for link in links:
        if not (narrower := where(link, possible, intervals)):
            contradicting.append(link)
        possible = narrower or possible
    closure = Closure(links, intervals)
    assert closure.contradictions == contradicting
    for ends, label in product(permutations(NAMES[intervals], 2), MEANINGS[intervals]):
        true_in = len(where(Link(*ends, label), possible, intervals))
        assert closure.implies(Link(*ends, label)) == (true_in == len(possible))
        assert closure.allows(Link(*ends, label)) == (true_in > 0)
        assert closure.implies(Link(*ends[::-1], inverse(label))) == (true_in == len(possible))


@settings(max_examples=300)
@given(link_sets())
def test_a_reduction_implies_every_link_and_has_none_to_spare(case):
    links, intervals = case
    closure = Closure((), intervals)
    consistent = [link for link in links if closure.add(link)]
    kept = reduction(consistent, intervals)
    assert all(map(Closure(kept, intervals).implies, consistent))
    assert not any(
        Closure([x for x in kept if x != link], intervals).implies(link) for link in kept
    )


@given(
    st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=80),
    st.lists(st.integers(0, 9), min_size=30, max_size=30),
)
def test_links_read_off_one_arrangement_imply_only_what_is_true_of_it(pairs, times):
    def truth(a, b):
        return 1 + (times[a] > times[b]) - (times[a] < times[b])

    links = [Link(str(a), str(b), LABELS[truth(a, b)]) for a, b in pairs]
    names = list(map(str, range(30)))
    closure, matrix = Closure(links), order_matrix(links, names)
    assert not closure.contradictions and all(map(closure.implies, links))
    for a, b in combinations(range(30), 2):
        assert matrix[a, b] in (truth(a, b), UNRELATED)
        assert closure.relation(str(a), str(b)) == (*LABELS, None)[matrix[a, b]]
    place = {name: n for n, moment in enumerate(closure.moments(names)) for name in moment}
    assert all(place[a] < place[b] for a, b, label, _ in links if label == "BEFORE")


@pytest.mark.parametrize("label", [*THYME, *I2B2, "VAGUE"])
def test_inverting_and_folding_commute(label):
    assert inverse(inverse(label)) == label
    assert fold(inverse(label)) == (fold(label) and inverse(fold(label)))


def test_nothing_follows_from_two_things_before_a_third():
    assert Closure([Link("a", "b", "BEFORE"), Link("c", "b", "BEFORE")]).relation("a", "c") is None
