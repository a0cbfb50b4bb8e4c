"""The records that the stages pass on: frozen, typed, and free of I/O."""

import re
from collections.abc import Sequence
from typing import NamedTuple

CURATED, GENERATED, PATIENT = SOURCES = ("curated", "generated", "patient")
NAMES, SAME_AS = "names", "same_as"
# What a time can be counted from. A corpus may relate each event to the last three.
CALENDAR, SURGERY, NOTE, ADMISSION, DISCHARGE = (
    *("calendar", "surgery"),
    *("note", "admission", "discharge"),
)
RELATION_TO = {NOTE: "doc_time_rel", ADMISSION: "admission_rel", DISCHARGE: "discharge_rel"}
FLAGS = ("negated", "uncertain", "hypothetical", "family")
# The fields of an `Event` that place it, but for its two dates.
PLACEMENT = ("moment", *RELATION_TO.values(), "earliest_basis", "latest_basis")
STAGES = ("draft", "timeline", "dated")  # The three kinds of link in a note's graph.
STATED, INFERRED = "stated", "inferred"
GENERATED_RELATIONS = (
    *("precedes", "causes", "treats", "reveals", "prevents"),
    *("contraindicated_in", "occurs_with", "is_a", "related_to"),
)
is_cui = re.compile(r"C\d{7}").fullmatch


class Mention(NamedTuple):
    """A span of one note, in code points. `parts` is set only for a split span."""

    id: str
    start: int
    end: int
    kind: str = "event"
    type: str | None = None
    parts: tuple[tuple[int, ...], ...] = ()

    def words(self, text: str) -> str:
        if self.parts:
            return " ".join(text[start:end] for start, end in self.parts)
        return text[self.start : self.end]


class Pair(NamedTuple):
    source: str
    target: str


class Link(NamedTuple):
    """A temporal link between two mentions. A gold link has no probability."""

    source: str
    target: str
    relation: str
    probability: float | None = None


class Span(NamedTuple):
    """Days from `origin`: the calendar, a named anchor, or a mention, whose id comes after "#"."""

    origin: str
    low: int | None
    high: int | None

    def shifted(self, low: int | None, high: int | None) -> "Span":
        return Span(
            self.origin,
            None if low is None or self.low is None else self.low + low,
            None if high is None or self.high is None else self.high + high,
        )


class GoldConcept(NamedTuple):
    start: int
    end: int
    cui: str


class Attribute(NamedTuple):
    """What a corpus, or a model, says of one mention: its polarity, say."""

    mention: str
    name: str
    value: str


class Note(NamedTuple):
    """`mentions` are in text order. `annotated` says that they were given, not found.

    `links`, `gold_concepts` and `attributes` are gold. `date_order` is "dmy", "mdy" or unknown.
    """

    note_id: str
    patient_id: str
    text: str
    date: str | None = None
    mentions: tuple[Mention, ...] = ()
    links: tuple[Link, ...] = ()
    pairs: tuple[Pair, ...] = ()
    gold_concepts: tuple[GoldConcept, ...] = ()
    annotated: bool = True
    attributes: tuple[Attribute, ...] = ()
    admitted: str | None = None
    discharged: str | None = None
    date_order: str | None = None


class Context(NamedTuple):
    """What the words around a mention say. `tense` is one of those in `mentions.context`."""

    negated: bool = False
    uncertain: bool = False
    hypothetical: bool = False
    family: bool = False
    tense: str | None = None
    section: str | None = None

    @property
    def factual(self) -> bool:
        """Whether this happened, or may have, to the patient."""
        return not (self.negated or self.hypothetical or self.family)


class Dates(NamedTuple):
    """A note's own dates: given with it, or else read from its heading."""

    note: str | None = None
    admitted: str | None = None
    discharged: str | None = None


class Tie(NamedTuple):
    """The text puts a mention `low` to `high` days after its anchor. An open end is None.

    The anchor is the mention `to`, or else the one that `anchor` names. With neither, the
    mention is a duration of that many days.
    """

    mention: str
    low: int | None
    high: int | None
    anchor: str | None = None
    to: str | None = None


class Concept(NamedTuple):
    """A vertex of the knowledge graphs: a vocabulary's concept, a PrimeKG node or a bare term."""

    id: str
    name: str
    type: str
    node_index: int | None = None


class Fact(NamedTuple):
    """A knowledge edge. `predicate` is the source's own wording of `relation`."""

    head: str
    relation: str
    tail: str
    source: str
    predicate: str | None = None
    model: str | None = None
    prompt: str | None = None
    primekg: str | None = None


class Knowledge(NamedTuple):
    """Facts, the most useful first, and the concepts that they join."""

    concepts: tuple[Concept, ...] = ()
    facts: tuple[Fact, ...] = ()

    @staticmethod
    def union(parts: Sequence["Knowledge"]) -> "Knowledge":
        concepts = {c.id: c for part in reversed(parts) for c in part.concepts}
        return Knowledge(
            tuple(sorted(concepts.values())),
            tuple(dict.fromkeys(fact for part in parts for fact in part.facts)),
        )


class Candidate(NamedTuple):
    """A concept that a mention may name, with the vocabulary's term and how it matched."""

    cui: str
    name: str
    score: float
    term: str
    match: str


class Grounding(NamedTuple):
    """What a mention names. With no candidates it is unlinked, and `concept` is its own words.

    `borrowed` says that the concept has no PrimeKG nodes, and that these are a runner-up's.
    """

    concept: Concept | None = None
    nodes: tuple[Concept, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    borrowed: bool = False

    @property
    def anchors(self) -> tuple[Concept, ...]:
        return (self.concept, *self.nodes) if self.concept else ()


class LinkedNote(NamedTuple):
    """A note with a grounding for each mention. `digest` covers all that went into it."""

    note: Note
    groundings: tuple[Grounding, ...]
    curated: Knowledge
    digest: str
    contexts: tuple[Context, ...] = ()
    ties: tuple[Tie, ...] = ()
    dates: Dates | None = None

    @property
    def anchors(self) -> tuple[tuple[str, ...], ...]:
        """For each mention, the ids of its concept and its nodes."""
        return tuple(tuple(concept.id for concept in g.anchors) for g in self.groundings)


class Reply(NamedTuple):
    """From the endpoint, as it came."""

    text: str
    finish_reason: str | None
    prompt_tokens: int
    completion_tokens: int


class Triplet(NamedTuple):
    """As the language model wrote it."""

    head: str
    predicate: str
    tail: str


class Answer(NamedTuple):
    """A model's triplets about one concept, and what they become once both ends are linked."""

    concept: str
    name: str
    model: str
    prompt: str
    triplets: tuple[Triplet, ...]
    knowledge: Knowledge = Knowledge()


class Prediction(NamedTuple):
    """`inputs` fingerprints the note, knowledge and model, to tell when this has gone stale."""

    note_id: str
    inputs: str
    draft: tuple[Link, ...]
    pairs: tuple[Link, ...]
    timeline: tuple[Link, ...]
    intervals: bool = False
    to_document: tuple[Attribute, ...] = ()


class Event(NamedTuple):
    """A mention, placed in its patient's timeline. A bound's basis is stated or inferred."""

    note_id: str
    mention: str
    note_date: str | None
    kind: str
    text: str
    sentence: str
    concept: str | None
    context: Context
    moment: int
    doc_time_rel: str | None
    admission_rel: str | None
    discharge_rel: str | None
    earliest: str | None
    latest: str | None
    earliest_basis: str | None
    latest_basis: str | None
    offset: Span | None  # Where the text places it against an anchor that has no date.


class Join(NamedTuple):
    """A link between mentions of two of a patient's notes."""

    source_note: str
    source: str
    target_note: str
    target: str
    relation: str


class Patient(NamedTuple):
    """All of a patient's notes as one timeline, earliest first."""

    patient_id: str
    inputs: str
    events: tuple[Event, ...]
    joins: tuple[Join, ...]


class NoteGraph(NamedTuple):
    """One note's part of the merged graph. It holds neither gold links nor the pairs asked for."""

    note_id: str
    patient_id: str
    text: str
    mentions: tuple[Mention, ...]
    anchors: tuple[tuple[str, ...], ...]
    knowledge: Knowledge
    draft: tuple[Link, ...] = ()
    timeline: tuple[Link, ...] = ()
    dated: tuple[Link, ...] = ()
