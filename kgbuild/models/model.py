"""A trained model, and its folder: a manifest and the weights that training changed."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from kgbuild import files
from kgbuild.graph.subgraphs import NoteSubgraphs, Subgraph, subgraphs
from kgbuild.models import readers
from kgbuild.models.gnn.judge import Case, Judge, Odds
from kgbuild.models.layout import layout_of
from kgbuild.models.linear import Linear, Scores
from kgbuild.models.readers import CLOSE, Arrays, Judged, Reader, reader_class
from kgbuild.models.words import Habits
from kgbuild.records import Attribute, Link, NoteGraph, Pair
from kgbuild.temporal.labels import Scheme, inverse

WEIGHTS, JUDGE, _HABITS = "weights.safetensors", "judge", "habits"


def case_of(
    note: NoteSubgraphs, panel: Sequence[Reader], known: Sequence[Scores] = ()
) -> tuple[Case, list[int]]:
    """With the number of scores that each reader gave for a pair. The first's may be `known`."""
    layout, places = layout_of(note.text, note.mentions), [p.in_text_order for p in note.pairs]
    scores = [*known, *(reader.read(layout, places) for reader in panel[len(known) :])]
    return Case(note, np.hstack(scores), layout.distances(places)), [s.shape[1] for s in scores]


def choice(
    scheme: Scheme,
    boost: NDArray[np.float64],
    note: NoteSubgraphs,
    pair: Subgraph,
    odds: NDArray[np.float64],
) -> Link:
    """`boost` favours the rarer labels, since the measures count all alike."""
    best = int((odds * boost).argmax())
    label = scheme.labels[best] if pair.source < pair.target else inverse(scheme.labels[best])
    ends = note.mentions[pair.source].id, note.mentions[pair.target].id
    return Link(*ends, label, round(float(odds[best]), 4))


class Model(NamedTuple):
    scheme: Scheme
    parts: Mapping[str, Reader]
    drafter: Reader
    classify: Callable[..., Judged]  # Of a note's subgraphs, and any scores known.
    boost: NDArray[np.float64]
    habits: Habits | None = None
    blend: Callable[[Odds, Scores], Odds] | None = None

    def draft(self, graph: NoteGraph) -> tuple[Link, ...]:
        return readers.draft(self.drafter, self.scheme, layout_of(graph.text, graph.mentions))

    def to_document(self, graph: NoteGraph) -> tuple[Attribute, ...]:
        return tuple(self.drafter.to_document(layout_of(graph.text, graph.mentions)))

    def usual(self, note: NoteSubgraphs) -> NDArray[np.float64]:
        """For each pair, the chance that the corpus would have linked it."""
        places = [pair.in_text_order for pair in note.pairs]
        return (
            self.habits(layout_of(note.text, note.mentions), places)
            if self.habits
            else np.ones(len(places))
        )

    def cut(self, graph: NoteGraph, pairs: Sequence[Pair]) -> NoteSubgraphs:
        return subgraphs(graph._replace(draft=self.draft(graph)), pairs)

    def asked(self, note: NoteSubgraphs, judged: Judged, rows: Sequence[int]) -> Odds:
        """Each label's chance, for those of the note's pairs that someone has asked about."""
        if not self.blend:
            return judged.asked[list(rows)]
        places = [note.pairs[row].in_text_order for row in rows]
        close = self.parts[CLOSE].read(layout_of(note.text, note.mentions), places)
        return self.blend(judged.asked[list(rows)], close)

    def answers(self, note: NoteSubgraphs, judged: Judged, rows: Sequence[int]) -> list[Link]:
        both = zip(rows, self.asked(note, judged, rows), strict=True)
        return [choice(self.scheme, self.boost, note, note.pairs[row], odds) for row, odds in both]


class Trained(NamedTuple):
    """`panel` names the readers whose scores the judge reads."""

    scheme: Scheme
    parts: Mapping[str, Reader]
    drafter: str
    panel: Sequence[str]
    habits: Habits
    judge: Judge

    def model(self) -> Model:
        panel = [self.parts[name] for name in self.panel]

        def classify(note: NoteSubgraphs, *known: Scores) -> Judged:
            return self.judge(case_of(note, panel, known)[0])

        blend = self.judge.blended if CLOSE in self.parts else None
        drafter, boost = self.parts[self.drafter], self.judge.boost
        return Model(self.scheme, self.parts, drafter, classify, boost, self.habits, blend)

    def save(self, folder: Path, system: str, training: dict[str, Any]) -> None:
        stored = {name: part.stored() for name, part in self.parts.items()}
        stored[JUDGE] = self.judge.stored()
        arrays = {f"{name}/{key}": a for name, (_, own) in stored.items() for key, a in own.items()}
        save_file({**arrays, _HABITS: self.habits.linear.weights}, folder / WEIGHTS)
        described = {
            "labels": self.scheme.labels,
            "drafter": self.drafter,
            "panel": self.panel,
            "parts": {name: settings for name, (settings, _) in stored.items()},
        }
        weights = files.file_digest(folder / WEIGHTS)
        digests = {"digest": files.digest(weights, described), "weights_digest": weights}
        files.write_manifest(
            folder, "model", {"system": system, **digests, **described, "training": training}
        )


def arrays_of(arrays: Arrays, part: str) -> Arrays:
    return {key.partition("/")[2]: a for key, a in arrays.items() if key.startswith(f"{part}/")}


def load(folder: Path, manifest: Mapping[str, Any]) -> Model:
    with files.undamaged(folder / WEIGHTS, "Copy or train the model again."):
        if files.file_digest(folder / WEIGHTS) != manifest.get(
            "weights_digest", manifest["digest"]
        ):
            raise ValueError
    arrays, scheme = load_file(folder / WEIGHTS), Scheme(tuple(manifest["labels"]))
    if manifest["format_version"] == 1:
        from kgbuild.models.gnn.first_format import FirstClassifier

        first = FirstClassifier(manifest, arrays)
        return Model(scheme, {"words": first.drafter}, first.drafter, first.classify, np.ones(3))

    def stored(name: str) -> tuple[Mapping[str, Any], Arrays]:
        return manifest["parts"][name], arrays_of(arrays, name)

    parts = {n: reader_class(n).restore(*stored(n)) for n in manifest["parts"] if n != JUDGE}
    judge = Judge.restore(*stored(JUDGE))
    return Trained(
        scheme,
        parts,
        manifest["drafter"],
        manifest["panel"],
        Habits(Linear(arrays[_HABITS])),
        judge,
    ).model()
