"""Putting both ends of each triplet through the linker, and checking it against PrimeKG."""

from collections import Counter
from collections.abc import Iterable, Sequence

from kgbuild.knowledge import keys
from kgbuild.knowledge.neighbourhoods import Neighbourhoods, same_as
from kgbuild.linking.linker import Linked, Linker, term
from kgbuild.linking.search import BROADER
from kgbuild.records import GENERATED, Answer, Fact, Grounding, Knowledge, Triplet
from kgbuild.triplets import predicates
from kgbuild.triplets.parser import parse
from kgbuild.triplets.prompt import Prompt


class Grounder:
    def __init__(self, linker: Linker) -> None:
        self.tally: Counter[str] = Counter()
        self._linker = linker
        self._curated = Neighbourhoods(linker.pack)

    def read(self, name: str, reply: str, prompt: Prompt) -> tuple[Triplet, ...]:
        """A reply's triplets, less those that are about the prompt's examples instead."""
        examples = {keys.key(example.concept) for example in prompt.examples}
        kept = []
        for triplet in parse(reply, self.tally, lambda n: bool(self._link(n).grounding.candidates)):
            ends = {keys.key(triplet.head), keys.key(triplet.tail)}
            if keys.key(name) not in ends and (ends & examples or keys.key("entity 1") in ends):
                self.tally["echoed"] += 1
            else:
                kept.append(triplet)
        return tuple(kept)

    def ground(self, answer: Answer, subject: Linked) -> Answer:
        """The answer with its knowledge, and with only the triplets that gave any."""
        facts: dict[tuple[str, str, str], Fact] = {}
        groundings, kept = [], []
        for triplet in answer.triplets:
            relation, backward = predicates.meaning(triplet.predicate)
            head, tail = (self._end(name, answer.name, subject) for name in triplet[::2])
            if backward:
                head, tail = tail, head
            first, second = head.grounding.concept, tail.grounding.concept
            if not first or not second or first.id == second.id:
                self.tally["self-loop" if first and second else "no name"] += 1
            elif (edge := (first.id, relation, second.id)) in facts:
                self.tally["repeated"] += 1
            else:
                verdict = self._check(relation, head, tail)
                origin = (triplet.predicate, answer.model, answer.prompt, verdict)
                facts[edge] = Fact(*edge, GENERATED, *origin)
                self.tally.update(("kept", verdict))
                groundings += [head.grounding, tail.grounding]
                kept.append(triplet)
        return answer._replace(triplets=tuple(kept), knowledge=_joined(facts.values(), groundings))

    def _link(self, name: str) -> Linked:
        """Only to the concept itself: a fact about "high dose aspirin" is not one about aspirin."""
        (linked,) = self._linker.link_strings([name])
        candidates = linked.grounding.candidates
        if candidates and candidates[0].match == BROADER:
            return Linked(Grounding(term(name)))
        return linked

    def _end(self, name: str, asked: str, subject: Linked) -> Linked:
        return subject if keys.key(name) == keys.key(asked) else self._link(name)

    def _check(self, relation: str, head: Linked, tail: Linked) -> str:
        if not head.rows or not tail.rows:
            return predicates.SILENT
        curated = self._curated.relations_between(head.rows, tail.rows)
        types = (end.grounding.nodes[0].type for end in (head, tail))
        return predicates.verdict(relation, curated, *types)


def _joined(facts: Iterable[Fact], ends: Sequence[Grounding]) -> Knowledge:
    bridges = same_as(ends)
    return Knowledge(bridges.concepts, (*facts, *bridges.facts))
