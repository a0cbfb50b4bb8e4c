"""A workspace's annotated notes, for the only two stages that read gold: train and evaluate."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.graph.merged import Sources
from kgbuild.linking.stage import unchanged
from kgbuild.records import LinkedNote, Note, NoteGraph
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import LABELS, Scheme, fold
from kgbuild.temporal.pairs import gold_pairs
from kgbuild.workspace import Workspace

_MOST_LABELS = 64


class Labelled(NamedTuple):
    linked: LinkedNote
    graph: NoteGraph


def text_digest(note: Note) -> str:
    return files.digest(note.text)[:10]


class Corpus(NamedTuple):
    """`notes` have given mentions. Those of them that have gold links are `labelled`."""

    notes: list[Note]
    labelled: list[Labelled]
    is_name: Callable[[str], bool]

    @classmethod
    def of(cls, workspace: Workspace) -> "Corpus":
        workspace.require_notes()
        sources = Sources(workspace.answers())
        given = [each for each in workspace.all_notes() if each.note.annotated]
        given.sort(key=lambda linked: linked.note.note_id)
        labelled = [Labelled(each, sources.graph(each)) for each in given if each.note.links]
        if not labelled:
            raise KgbuildError(f"No note in {workspace.path} has gold links. Link annotated notes.")
        linker = cache(lambda: unchanged(workspace))  # Only one system needs the pack.
        return cls([x.note for x in given], labelled, lambda words: bool(linker().type_of(words)))

    def scheme(self, labels: str | None) -> Scheme:
        """Three labels, or the corpus's own. Unless told, the three if all of its own fold."""
        used = {link.relation for note in self.notes for link in note.links}
        strange = sorted(label for label in used if not fold(label))
        if labels == "three" and strange:
            raise KgbuildError(
                f"The gold label {strange[0]!r} does not fold into {', '.join(LABELS)}. "
                "Use --labels corpus."
            )
        if len(used) > _MOST_LABELS:
            raise KgbuildError(f"The gold has {len(used)} labels, and the limit is {_MOST_LABELS}.")
        return Scheme.of(used) if strange or labels == "corpus" else Scheme()

    def summary(self, scheme: Scheme) -> dict[str, Any]:
        notes = [each.linked.note for each in self.labelled]
        return {
            "notes": len(notes),
            "pairs": sum(len(gold_pairs(note)) for note in notes),
            "contradictory_notes": [
                note.note_id
                for note in notes
                if Closure(scheme.links(note.links), scheme.intervals).contradictions
            ],
        }
