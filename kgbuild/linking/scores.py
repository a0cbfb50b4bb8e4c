"""How well the linker finds gold CUIs."""

from collections.abc import Callable, Iterable, Iterator

from kgbuild.linking.linker import Linker
from kgbuild.linking.stage import unchanged
from kgbuild.records import Grounding, Mention, Note
from kgbuild.temporal.scores import precision_recall
from kgbuild.workspace import Workspace

Outcome = tuple[str, str | None]  # The gold CUI and the linker's.


def best_cui(grounding: Grounding) -> str | None:
    return grounding.candidates[0].cui if grounding.candidates else None


def outcomes(
    notes: Iterable[Note], linker: Linker, mention_type: str | None = None
) -> Iterator[Outcome]:
    for note in notes:
        mentions = [Mention("", g.start, g.end, type=mention_type) for g in note.gold_concepts]
        linked = linker.link_note(note.text, mentions)
        for gold, found in zip(note.gold_concepts, linked, strict=True):
            yield gold.cui, best_cui(found.grounding)


def score(results: Iterable[Outcome], known: Callable[[str], bool]) -> dict[str, float]:
    """Precision is over every answer, and recall over the gold CUIs that the vocabulary has."""
    pairs = list(results)
    scores = precision_recall(
        sum(gold == found and known(gold) for gold, found in pairs),
        sum(found is not None for _, found in pairs),
        sum(known(gold) for gold, _ in pairs),
    )
    return {**scores, "mentions": len(pairs)}


def score_workspace(workspace: Workspace) -> dict[str, dict[str, float]]:
    """Empty where the notes have no gold CUIs."""
    notes = [linked.note for linked in workspace.all_notes() if linked.note.gold_concepts]
    if not notes:
        return {}
    linker = unchanged(workspace)
    return {"linking": score(outcomes(notes, linker), lambda c: linker.pack.row_of(c) is not None)}
