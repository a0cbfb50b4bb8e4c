"""How much of the notes each knowledge source reaches, as in Table 2 of Knez and Žitnik 2024."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from kgbuild.records import GENERATED, SAME_AS, Answer, Fact, LinkedNote


class _Graphs:
    """The sizes of the graphs of the events that have one."""

    def __init__(self) -> None:
        self.events, self.nodes, self.degree = 0, 0, 0.0

    def add(self, own: Collection[str], facts: Collection[Fact], events: int = 1) -> None:
        nodes = len({*own, *(fact.head for fact in facts), *(fact.tail for fact in facts)})
        if nodes:
            self.events += events
            self.nodes += events * nodes
            self.degree += events * 2 * len(facts) / nodes

    def report(self, events: int) -> dict[str, float]:
        return {
            "coverage": round(self.events / max(1, events), 4),
            "mean_nodes": round(self.nodes / max(1, self.events), 2),
            "mean_degree": round(self.degree / max(1, self.events), 2),
        }


class Coverage:
    def __init__(self) -> None:
        self._counts = Counter(notes=0, mentions=0, events=0, linked_events=0)
        self._patients: set[str] = set()
        self._curated = _Graphs()
        self._unlinked: Counter[str] = Counter()
        self.concepts: Counter[str] = Counter()

    def add(self, linked: LinkedNote) -> None:
        note = linked.note
        self._patients.add(note.patient_id)
        self._counts.update(notes=1, mentions=len(note.mentions))
        around = defaultdict(list)
        for fact in linked.curated.facts:
            if fact.relation != SAME_AS:
                around[fact.head].append(fact)
                around[fact.tail].append(fact)
        for mention, grounding in zip(note.mentions, linked.groundings, strict=True):
            self._counts["events"] += mention.kind == "event"
            self._counts["linked_events"] += bool(grounding.candidates)
            if not grounding.concept:
                continue
            self.concepts[grounding.concept.id] += 1
            if not grounding.candidates:
                self._unlinked[grounding.concept.name] += 1
            nodes = [node.id for node in grounding.nodes]
            self._curated.add(nodes, {fact for node in nodes for fact in around[node]})

    def report(self, answers: Mapping[str, Answer]) -> dict[str, Any]:
        generated = _Graphs()
        for concept in sorted(self.concepts.keys() & answers.keys()):
            facts = [fact for fact in answers[concept].knowledge.facts if fact.source == GENERATED]
            generated.add((), facts, self.concepts[concept])
        events = self._counts["events"]
        commonest = sorted(self._unlinked.items(), key=lambda item: (-item[1], item[0]))[:10]
        return {
            "patients": len(self._patients),
            **self._counts,
            "concepts": len(self.concepts),
            "graphs": {
                "primekg": self._curated.report(events),
                "generated": generated.report(events),
            },
            "commonest_unlinked": dict(commonest),
        }
