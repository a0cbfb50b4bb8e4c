"""The bundled model on MACCROBAT's test pairs, with parts of its input withheld.

The model is not retrained, so this shows what it relies on, not what a source could add.
"""

import tempfile
from collections import Counter
from pathlib import Path

from common import DATA, PRIMEKG, VOCABULARIES

import kgbuild
from kgbuild import models
from kgbuild.graph.export import read_export
from kgbuild.records import SOURCES
from kgbuild.temporal.labels import LABELS
from kgbuild.temporal.scores import given_pairs


def without(note, *sources):
    pairs = [
        pair._replace(edges=[row for row in pair.edges if note.edges[row].source not in sources])
        for pair in note.pairs
    ]
    return note._replace(pairs=pairs)


def untyped(note):
    return note._replace(mentions=[mention._replace(type=None) for mention in note.mentions])


def show(name, model, notes):
    outcomes = Counter(
        (pair.label, LABELS[row.index(max(row))])
        for note in notes
        for pair, row in zip(note.pairs, model.classify(note), strict=True)
    )
    print(
        "{}: macro-F1 {macro_f1:.1f}, accuracy {accuracy:.1f}".format(name, **given_pairs(outcomes))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack, workspace, export = (Path(scratch, name) for name in ("pack", "workspace", "export"))
        kgbuild.index(PRIMEKG, VOCABULARIES, pack)
        kgbuild.build(DATA / "maccrobat" / "test", workspace, pack)
        kgbuild.export(workspace, export)
        notes, model = list(read_export(export)), models.load(models.BUNDLED)
    show("As shipped", model, notes)
    for sources in (("curated",), ("generated",), SOURCES):
        show(f"Without {', '.join(sources)}", model, [without(note, *sources) for note in notes])
    show("Without mention types", model, map(untyped, notes))
    for name, model.linear_share in (("The network alone", 0.0), ("The drafter alone", 1.0)):
        show(name, model, notes)
