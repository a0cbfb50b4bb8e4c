"""Which pairs of a note's mentions are classified."""

from collections.abc import Sequence

from kgbuild.errors import KgbuildError
from kgbuild.records import Mention, Note, Pair
from kgbuild.temporal.labels import INVERSE, LABELS, fold

# Each mention is paired with this many that follow it.
REACH = 2


def positions(mentions: Sequence[Mention]) -> dict[str, int]:
    return {mention.id: position for position, mention in enumerate(mentions)}


def candidate_pairs(mentions: Sequence[Mention]) -> tuple[Pair, ...]:
    """Chosen from the order of the mentions alone, so that no gold reaches a graph."""
    return tuple(
        Pair(first.id, second.id)
        for position, first in enumerate(mentions)
        for second in mentions[position + 1 : position + 1 + REACH]
    )


def gold_pairs(note: Note) -> tuple[Pair, ...]:
    """Each once and in text order, since a link's direction hints at its label."""
    place = positions(note.mentions)
    ends = {tuple(sorted((place[link.source], place[link.target]))) for link in note.links}
    return tuple(Pair(note.mentions[a].id, note.mentions[b].id) for a, b in sorted(ends))


def asked_pairs(note: Note) -> tuple[Pair, ...]:
    return note.pairs or gold_pairs(note)


def gold_labels(note: Note) -> dict[Pair, str]:
    """Both directions of every gold link with a known label. A pair's first link wins."""
    labels: dict[Pair, str] = {}
    for link in note.links:
        if label := fold(link.relation):
            labels.setdefault(Pair(link.source, link.target), label)
            labels.setdefault(Pair(link.target, link.source), INVERSE[label])
    return labels


def require_known_labels(note: Note) -> None:
    for link in note.links:
        if not fold(link.relation):
            raise KgbuildError(
                f"Note {note.note_id} has a gold link labelled {link.relation!r}. Use "
                f"{', '.join(LABELS)}, or a label of i2b2, THYME or E3C, and link the note again."
            )
