"""What a real model's triplets are worth, under the default prompt and a plain one.

python benchmarks/triplets.py ENDPOINT REPLIES_FOLDER [MODEL]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import DATA, PRIMEKG, VOCABULARIES

import kgbuild
from kgbuild.knowledge import keys
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.linker import Linker
from kgbuild.options import EndpointOptions
from kgbuild.records import GENERATED, Answer
from kgbuild.triplets.asking import Asker
from kgbuild.triplets.grounding import Grounder
from kgbuild.workspace import Workspace

CONCEPTS = 200
PROMPTS = {"default": None, "plain": Path(__file__).with_name("plain_prompt.toml")}


def measure(asker, subjects, linker):
    names = [concept.name for concept in subjects]
    asker.ask(names)
    grounder, counts = Grounder(linker), Counter()
    for concept, events in subjects.items():
        reply = asker.cached(concept.name)
        triplets = grounder.read(concept.name, reply.text, asker.prompt)
        answer = Answer(concept.id, concept.name, asker.model, "", triplets)
        facts = grounder.ground(answer, linker.of_concept(concept)).knowledge.facts
        facts = [fact for fact in facts if fact.source == GENERATED]
        counts.update(
            tokens=reply.completion_tokens,
            events=events,
            covered=events * any(concept.id in (fact.head, fact.tail) for fact in facts),
            ordering=sum(
                fact.relation not in ("is_a", "related_to", "occurs_with") for fact in facts
            ),
            # A line of prose is a line that was not parsed.
            prose=sum(bool(keys.words(x)) and "[" not in x for x in reply.text.splitlines()),
        )
    tally = grounder.tally
    return (
        f"parsed {tally['parsed'] / (tally['parsed'] + tally['malformed'] + counts['prose']):.1%}, "
        f"kept {tally['kept']} ({100 * tally['kept'] / counts['tokens']:.1f} per 100 tokens; "
        f"ordering {100 * counts['ordering'] / counts['tokens']:.1f}), "
        f"confirmed {tally['confirmed'] / tally['kept']:.1%}, "
        f"contradicted {tally['contradicted'] / tally['kept']:.1%}, "
        f"events covered {counts['covered'] / counts['events']:.1%}"
    )


def main(endpoint, replies, model=None):
    with tempfile.TemporaryDirectory() as scratch:
        pack, workspace = Path(scratch, "pack"), Path(scratch, "workspace")
        kgbuild.index(PRIMEKG, VOCABULARIES, pack)
        kgbuild.link(DATA / "maccrobat" / "train", workspace, pack)
        groundings = (g for note in Workspace(workspace).all_notes() for g in note.groundings)
        known = Counter(g.concept for g in groundings if g.nodes and not g.borrowed)
        commonest = sorted(known, key=lambda concept: (-known[concept], concept.name))[:CONCEPTS]
        for name, prompt in PROMPTS.items():
            asker = Asker(endpoint, EndpointOptions(llm=model, prompt=prompt), Path(replies))
            result = measure(asker, {c: known[c] for c in commonest}, Linker(Pack(pack)))
            print(f"{asker.model}, {name}: {result}")


if __name__ == "__main__":
    main(*sys.argv[1:])
