"""Which pairs of a note's mentions are classified."""

from collections.abc import Sequence

from kgbuild.mentions import sections
from kgbuild.mentions.sentences import sentences_of
from kgbuild.records import LinkedNote, Mention, Note, NoteGraph, Pair
from kgbuild.temporal.labels import Scheme, inverse

# All in mentions. The caps keep the number of pairs in proportion to a note's length.
_DRAFTED, _NEAR, _IN_SENTENCE, _NEXT_SENTENCE, _TO_TIME, _SAME_CONCEPT = 2, 3, 12, 6, 16, 200
# A few long steps, so that one unrelated pair does not cut the timeline in two.
_BRIDGES = (8, 16)
_LISTS = (sections.HISTORY, sections.FAMILY, sections.ALLERGIES)


def positions(mentions: Sequence[Mention]) -> dict[str, int]:
    return {mention.id: position for position, mention in enumerate(mentions)}


def drafted_pairs(mentions: Sequence[Mention]) -> list[tuple[int, int]]:
    """The places of those that the patient graph is drafted over: each with the next two."""
    count = len(mentions)
    return [(a, b) for a in range(count) for b in range(a + 1, min(count, a + 1 + _DRAFTED))]


def candidate_places(
    text: str, mentions: Sequence[Mention], anchors: Sequence[Sequence[str]]
) -> list[tuple[int, int]]:
    """Chosen without gold, and in text order."""
    sentences = sentences_of(text)
    numbers = [sentences.number(mention.start) for mention in mentions]
    chosen, last_seen = set(), dict[str, int]()
    for b, second in enumerate(mentions):
        for a in range(max(0, b - _TO_TIME), b):
            apart, timed = numbers[b] - numbers[a], mentions[a].kind != second.kind
            reach = (_IN_SENTENCE, _NEXT_SENTENCE, _NEAR)[min(apart, 2)]
            if b - a <= reach or b - a in _BRIDGES or (timed and apart < 2):
                chosen.add((a, b))
        for concept in anchors[b][:1]:
            if concept in last_seen and b - last_seen[concept] <= _SAME_CONCEPT:
                chosen.add((last_seen[concept], b))
            last_seen[concept] = b
    return sorted(chosen)


def candidate_pairs(graph: NoteGraph) -> tuple[Pair, ...]:
    places = candidate_places(graph.text, graph.mentions, graph.anchors)
    return tuple(Pair(graph.mentions[a].id, graph.mentions[b].id) for a, b in places)


def gold_pairs(note: Note) -> tuple[Pair, ...]:
    """Each once and in text order, since a link's direction hints at its label."""
    place = positions(note.mentions)
    ends = {tuple(sorted((place[link.source], place[link.target]))) for link in note.links}
    return tuple(Pair(note.mentions[a].id, note.mentions[b].id) for a, b in sorted(ends))


def asked_pairs(note: Note) -> tuple[Pair, ...]:
    return note.pairs or gold_pairs(note)


def gold_labels(note: Note, scheme: Scheme = Scheme()) -> dict[Pair, str]:  # noqa: B008
    """Both directions of every gold link with a known label. A pair's first link wins."""
    labels: dict[Pair, str] = {}
    for source, target, label, _ in scheme.links(note.links):
        labels.setdefault(Pair(source, target), label)
        labels.setdefault(Pair(target, source), inverse(label))
    return labels


def in_one_story(linked: LinkedNote, pairs: Sequence[Pair]) -> list[bool]:
    """The order of two sections, or of the items of a past history, says nothing of time.

    Nor does the place where a relative's illness is told.
    """
    note, sentences, stories = linked.note, sentences_of(linked.note.text), {}
    for mention, context in zip(note.mentions, linked.contexts, strict=True):
        apart = context.family or context.section in _LISTS
        stories[mention.id] = context.section, sentences.number(mention.start) if apart else None
    return [stories[a] == stories[b] for a, b in pairs]
