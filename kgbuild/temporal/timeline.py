"""From the candidate pairs' probabilities to one timeline with no contradiction.

Finding the likeliest order over arbitrary pairs is NP-hard. Links are taken from the likeliest
down, each unless it contradicts those already taken, and what the dates prove is taken first.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgbuild.records import Link, Mention, Pair, Span
from kgbuild.temporal.closure import Closure, reduction
from kgbuild.temporal.labels import Scheme, upright
from kgbuild.temporal.pairs import positions

# A pair less likely than this to be related at all gets the answer "no relation".
RELATED = 0.3
_HABIT, _UNUSUAL = 0.35, 0.2


class Odds(NamedTuple):
    """Each pair's chance of being related, of each label if so, and of being linked by people."""

    pairs: Sequence[Pair]
    related: NDArray[np.float64]
    labels: NDArray[np.float64]
    usual: NDArray[np.float64]


def _pin(closure: Closure, spans: Mapping[str, Span]) -> None:
    """Puts each dated mention between two midnights, so that no link can go against the dates."""
    points = closure.points
    midnights: dict[str, dict[int, int]] = defaultdict(dict)
    for origin, low, high in spans.values():
        for edge in (low, None if high is None else high + 1):
            if edge is not None and edge not in midnights[origin]:
                midnights[origin][edge] = points.new()
    for own in midnights.values():
        for first, second in pairwise(sorted(own)):
            points.order(own[first], own[second])
    for mention, (origin, low, high) in spans.items():
        if low is not None:
            points.order(midnights[origin][low], closure.start(mention))
        if high is not None:
            points.order(closure.start(mention), midnights[origin][high + 1])


def reconcile(
    mentions: Sequence[Mention],
    odds: Odds,
    scheme: Scheme,
    spans: Mapping[str, Span],
    stated: Sequence[Link],
) -> tuple[Link, ...]:
    """The timeline, less the links that the others imply, the nearest in the text first."""
    ids, intervals = [mention.id for mention in mentions], scheme.intervals
    closure, place = Closure((), intervals, ids), positions(mentions)
    _pin(closure, spans)
    taken = [link for link in stated if closure.add(link)]
    chances, rejected = odds.labels * odds.related[:, None], []
    best, rows = chances.argmax(1).tolist(), chances.round(4).tolist()

    def linked(row: int, label: int) -> Link:
        source, target = odds.pairs[row]
        return Link(source, target, scheme.labels[label], rows[row][label])

    for row in np.argsort(-odds.labels.max(1), kind="stable").tolist():
        link = linked(row, best[row])
        if odds.related[row] >= RELATED:
            if closure.add(link):
                taken.append(link)
            else:
                rejected.append(row)
    # What the others make of a rejected pair may be the only way to tell its order from the dates.
    for row in rejected:
        if (label := closure.relation(*odds.pairs[row])) in scheme.labels:
            taken.append(linked(row, scheme.labels.index(label)))
    # Of links that imply one another, the sure and usual ones stay.
    usual = dict(zip(odds.pairs, (odds.usual**_HABIT).tolist(), strict=True))
    taken.sort(
        key=lambda link: (
            -(link.probability or 0)
            * usual.get(Pair(*sorted(link[:2], key=place.__getitem__)), _UNUSUAL)
        )
    )

    def distance(link: Link) -> tuple[int, int, int]:
        a, b = sorted((place[link.source], place[link.target]))
        return mentions[b].start - mentions[a].end, a, b

    return tuple(sorted(map(upright, reduction(taken, intervals, ids)), key=distance))
