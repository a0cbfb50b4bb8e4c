"""The bundled model on MACCROBAT's test notes, with part of its input missing or changed.

The model is not retrained, so this shows what it relies on, not what a source could add.
"""

import tempfile

from common import benchmark_pack, built, show_counts

import kgbuild
from kgbuild import models
from kgbuild.models.corpus import Corpus
from kgbuild.models.evaluation import count
from kgbuild.models.prediction import predict_note
from kgbuild.records import SOURCES
from kgbuild.workspace import Workspace


def show(name, model, data):
    made = ((linked.note, predict_note(model, linked, graph)) for linked, graph in data)
    show_counts(name, (count(note, own.pairs, own.timeline) for note, own in made))


def without(model, source):
    return model._replace(
        classify=lambda note: model.classify(note.keeping(lambda edge: edge.source != source))
    )


def untyped(graph):
    return graph._replace(mentions=tuple(mention._replace(type=None) for mention in graph.mentions))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        workspace = built("maccrobat", "test", benchmark_pack(scratch))
        model = models.load(models.BUNDLED)
        data = Corpus.of(Workspace(workspace)).labelled
        show("As shipped:", model, data)
        for source in SOURCES:
            show(f"Without {source} edges:", without(model, source), data)
        show("Without mention types:", model, [(linked, untyped(graph)) for linked, graph in data])
        kgbuild.link(None, workspace, "starter")
        show("With the starter pack:", model, Corpus.of(Workspace(workspace)).labelled)
