"""The generate stage: bringing a workspace's generated graph up to date."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from kgbuild.knowledge import keys
from kgbuild.linking.linker import TERM, Linked, Linker
from kgbuild.options import EndpointOptions
from kgbuild.records import Answer, Concept
from kgbuild.triplets import subjects
from kgbuild.triplets.grounding import Grounder
from kgbuild.workspace import Workspace

log = logging.getLogger(__name__)


def _concept(subject: Linked) -> Concept:
    assert subject.grounding.concept
    return subject.grounding.concept


def generate(
    workspace: Workspace,
    linker: Linker,
    url: str,
    options: EndpointOptions,
    terms: Sequence[str] | None,
    dry_run: bool,
) -> dict[str, Any]:
    from kgbuild.triplets.asking import Asker

    asker = Asker(url, options, workspace.replies)
    served = workspace.settings.setdefault("served", {})
    asker.model = asker.model or served.get(asker.url, "")
    if terms is None:
        wanted = subjects.ranked(workspace.concepts(), linker)
        # An unlinked mention's own words may hold a person's name.
        allowed = [s for s in wanted if asker.may_see_notes or s.grounding.candidates]
    else:
        allowed = wanted = subjects.of_terms(terms, linker)
    names = [_concept(subject).name for subject in allowed]
    summary = {"concepts": len(wanted), "withheld": len(wanted) - len(allowed)}
    if dry_run:
        if not asker.model:
            log.info("The model is blank: give --llm, or the endpoint's first will be used.")
        requests = [asker.request(name) for name in asker.due(names)]
        return {**summary, "url": f"{asker.url}/chat/completions", "requests": requests}
    # `forget` has to know where replies are, and whether any are about no note.
    workspace.settings["terms"] = workspace.settings.get("terms") or terms is not None
    if options.cache:
        caches = {*workspace.settings.get("caches", ()), str(Path(options.cache).resolve())}
        workspace.settings["caches"] = sorted(caches)
        workspace.commit()
    asker.ask(names)
    served[asker.url] = asker.model
    grounder, answers, answered = Grounder(linker), workspace.answers(), 0
    for subject in allowed:
        concept = _concept(subject)
        if reply := asker.cached(concept.name):
            triplets = grounder.read(concept.name, reply.text, asker.prompt)
            answer = Answer(concept.id, concept.name, asker.model, asker.prompt.id, triplets)
            answers[concept.id] = grounder.ground(answer, subject)
            answered += 1
    workspace.put_answers(answers)
    return {
        **summary,
        "model": asker.model,
        "prompt": asker.prompt.id,
        "answered": asker.spent["answered"],
        "cached": max(0, answered - asker.spent["answered"]),
        "failed": asker.failures.total(),
        "remaining": len(allowed) - answered,
        "failures": dict(asker.failures),
        "tokens": {side: asker.spent[f"{side}_tokens"] for side in ("prompt", "completion")},
        "triplets": dict(grounder.tally),
    }


def adopt(workspace: Workspace, linker: Linker, offered: Iterable[Answer], replace: bool) -> int:
    """Takes from a ready-made graph what it has for the notes' concepts, by id or else by name."""
    by_id = {answer.concept: answer for answer in offered}
    by_name = {_name_key(answer.name): answer for answer in by_id.values()}
    grounder, answers, taken = Grounder(linker), workspace.answers(), 0
    for subject in subjects.ranked(workspace.concepts(), linker):
        concept = _concept(subject)
        answer = by_id.get(concept.id) or by_name.get(_name_key(concept.name))
        if answer and (replace or concept.id not in answers):
            answers[concept.id] = grounder.ground(answer._replace(concept=concept.id), subject)
            taken += 1
    workspace.put_answers(answers)
    return taken


def reground(workspace: Workspace, linker: Linker) -> None:
    """After a change of pack: the same triplets, linked again, and offered to the new concepts."""
    old, grounder, new = workspace.answers(), Grounder(linker), {}
    for concept, answer in old.items():
        bare = Concept(concept, concept.partition(f"{TERM}:")[2] or answer.name, TERM)
        new[concept] = grounder.ground(answer, linker.of_concept(bare))
    workspace.put_answers(new)
    adopt(workspace, linker, old.values(), replace=False)


def _name_key(name: str) -> str:
    return name if keys.is_acronym(name) else keys.key(name)
