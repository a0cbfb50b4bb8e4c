"""The measures of one note's links, as counts that add up over notes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgbuild.records import Link, Mention
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import AFTER, LABELS, OVERLAP, fold, inverse

UNRELATED = len(LABELS)


class Agreement(NamedTuple):
    """The system's links and the gold's, each with whether the other side bears it out."""

    answers: list[tuple[Link, bool]]
    truths: list[tuple[Link, bool]]


def order_matrix(links: Iterable[Link], mentions: Sequence[str]) -> NDArray[np.int8]:
    """For every two mentions, the place in `LABELS` of what the links imply, or `UNRELATED`."""
    closure = Closure(links, mentions=mentions)
    rows = {point: row for row, point in enumerate(closure.points.in_order())}
    before = np.zeros((len(rows), len(rows)), bool)
    for point, row in reversed(rows.items()):
        for later in closure.points.later[point]:
            before[row] |= before[rows[later]]
            before[row, rows[later]] = True
    labels = np.select([before, np.eye(len(rows), dtype=bool), before.T], [0, 1, 2], UNRELATED)
    own = [rows[closure.start(mention)] for mention in mentions]
    return labels.astype(np.int8)[np.ix_(own, own)]


def _needed(links: Iterable[Link]) -> tuple[list[Link], Closure]:
    closure, needed = Closure(), []
    for link in dict.fromkeys(Link(a, b, fold(label) or "") for a, b, label, _ in links):
        if link.relation and not closure.implies(link):
            needed.append(link)
            closure.add(link)
    return needed, closure


def i2b2(gold: Iterable[Link], system: Iterable[Link]) -> Agreement:
    """Links that earlier ones imply are dropped. One that contradicts them still counts."""
    (truths, known), (answers, claimed) = _needed(gold), _needed(system)
    stated, given = set(truths), set(answers)
    return Agreement(
        [(link, link in stated or known.implies(link)) for link in answers],
        [(link, link in given or claimed.implies(link)) for link in truths],
    )


def exact(gold: Iterable[Link], system: Iterable[Link]) -> Agreement:
    """No closure, and two labels: AFTER is BEFORE turned round, and OVERLAP has no direction."""

    def plain(links: Iterable[Link]) -> set[Link]:
        folded = ((a, b, fold(label)) for a, b, label, _ in links)
        return {
            Link(b, a, inverse(label))
            if label == AFTER or (label == OVERLAP and b < a)
            else Link(a, b, label)
            for a, b, label in folded
            if label
        }

    truths, answers = plain(gold), plain(system)
    return Agreement([(x, x in truths) for x in answers], [(x, x in answers) for x in truths])


def _distinct(links: Iterable[Link]) -> list[Link]:
    blank = Closure(intervals=True)
    meanings = {
        frozenset(
            (*sorted((x, y)), sign) if sign == "=" else (x, y) for x, sign, y in demands
        ): link
        for link in links
        if (demands := blank.demands(link))
    }
    return list(meanings.values())


def tempeval(gold: Iterable[Link], system: Iterable[Link]) -> Agreement:
    """Clinical TempEval's measure: no implied link is dropped, and OVERLAP is not transitive."""
    truths, answers = _distinct(gold), _distinct(system)
    known, claimed = Closure(truths, intervals=True), Closure(answers, intervals=True)
    return Agreement(
        [(link, known.implies(link) or link in known.contradictions) for link in answers],
        [(link, claimed.implies(link)) for link in truths],
    )


def matches(gold: Sequence[Mention], found: Sequence[Mention]) -> dict[str, Mention]:
    """Each found mention's gold one. Spans must overlap, and the closest fits are paired first."""
    fits = []
    starts, longest = [m.start for m in gold], max((m.end - m.start for m in gold), default=0)
    for mention in found:
        first, last = np.searchsorted(starts, [mention.start - longest, mention.end])
        for other in gold[first:last]:
            if (shared := min(mention.end, other.end) - max(mention.start, other.start)) > 0:
                whole = max(mention.end, other.end) - min(mention.start, other.start)
                fits.append((-shared / whole, mention.id, other.id, other))
    paired: dict[str, Mention] = {}
    taken = set[str]()
    for _, mention_id, _, other in sorted(fits, key=lambda fit: fit[:3]):
        if mention_id not in paired and other.id not in taken:
            paired[mention_id] = other
            taken.add(other.id)
    return paired
