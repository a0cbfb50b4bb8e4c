"""From a probability for each candidate pair's labels to one timeline with no contradiction.

Events are points and OVERLAP is equality. Each mention is paired with the next `REACH`, so every
cycle of pairs has a chord. Labels that agree within each run of `REACH + 1` mentions therefore
agree throughout, and the likeliest such labelling can be found exactly, in linear time.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

from networkx.utils import UnionFind

from kgbuild.records import Link, Mention, Pair
from kgbuild.temporal.labels import AFTER, BEFORE, LABELS, OVERLAP
from kgbuild.temporal.pairs import REACH

_Order = tuple[int, ...]  # The rank in time of each of a few consecutive mentions.
_SIGNS = {-1: BEFORE, 0: OVERLAP, 1: AFTER}


def _ranks(values: Sequence[int]) -> _Order:
    return tuple(sorted(set(values)).index(value) for value in values)


@cache
def _moves(order: _Order) -> list[tuple[_Order, tuple[int, ...]]]:
    """Each place for one more mention: the order that results, and its sign against the others."""
    spaced = [2 * rank for rank in order]
    return [
        (_ranks([*spaced, new][-REACH:]), tuple((old > new) - (old < new) for old in spaced))
        for new in range(-1, max(spaced) + 2)
    ]


def _likeliest(
    ids: Sequence[str], probabilities: Mapping[Pair, Sequence[float]]
) -> dict[tuple[int, int], int]:
    scores: dict[_Order, float] = {(0,): 0.0}
    steps = []
    for new in range(1, len(ids)):
        gains = [
            [math.log(p + 1e-9) for p in probabilities[Pair(old, ids[new])]]
            for old in ids[max(0, new - REACH) : new]
        ]
        best: dict[_Order, tuple[float, _Order, tuple[int, ...]]] = {}
        for order, score in scores.items():
            for after, signs in _moves(order):
                total = score + sum(gain[sign + 1] for gain, sign in zip(gains, signs, strict=True))
                if after not in best or total > best[after][0]:
                    best[after] = total, order, signs
        scores = {order: step[0] for order, step in best.items()}
        steps.append(best)
    chosen = {}
    order = max(scores, key=scores.__getitem__)
    for new in range(len(ids) - 1, 0, -1):
        _, order, signs = steps[new - 1][order]
        chosen.update({(old, new): sign for old, sign in enumerate(signs, new - len(signs))})
    return chosen


def _unimplied(
    signs: Mapping[tuple[int, int], int], nearest: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    moments, kept = UnionFind(), set()
    for a, b in nearest:
        if not signs[a, b] and moments[a] != moments[b]:
            moments.union(a, b)
            kept.add((a, b))
    both = {**signs, **{(b, a): -sign for (a, b), sign in signs.items()}}
    # With every cycle chorded, two moments that have a third between them show it in a triangle.
    covered = {
        frozenset((moments[a], moments[b]))
        for (a, b), offset in product(nearest, range(-REACH, REACH + 1))
        if signs[a, b] == both.get((a, a + offset)) == both.get((a + offset, b))
    }
    for a, b in nearest:
        if signs[a, b] and (ends := frozenset((moments[a], moments[b]))) not in covered:
            covered.add(ends)
            kept.add((a, b))
    return [pair for pair in nearest if pair in kept]


def reconcile(
    mentions: Sequence[Mention], probabilities: Mapping[Pair, Sequence[float]]
) -> tuple[Link, ...]:
    """The likeliest timeline, less the links that the others imply, the nearest first.

    `probabilities` has, for each candidate pair, one number for each of `LABELS`.
    """
    ids = [mention.id for mention in mentions]
    signs = _likeliest(ids, probabilities)
    nearest = sorted(signs, key=lambda p: (mentions[p[1]].start - mentions[p[0]].end, p))
    links = []
    for a, b in _unimplied(signs, nearest):
        label = _SIGNS[signs[a, b]]
        chance = probabilities[Pair(ids[a], ids[b])][LABELS.index(label)]
        links.append(Link(ids[a], ids[b], label, round(chance, 4)))
    return tuple(links)
