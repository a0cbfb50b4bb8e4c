"""The two papers' tables on MACCROBAT: the hybrid's six steps, and the layered system's ablation.

These are the classifiers' own answers on the test split, with no calibrating layer after them.
"""

import tempfile

import numpy as np
from common import benchmark_pack, built
from scipy.special import expit

from kgbuild.models.classic.features import LAYERED
from kgbuild.models.classic.hybrid import Design, HybridReader
from kgbuild.models.classic.layered import EXTRAS, LayeredReader
from kgbuild.models.corpus import Corpus
from kgbuild.models.evaluation import MEASURES, count, stacked
from kgbuild.models.layout import Layout
from kgbuild.models.prediction import timeline_of
from kgbuild.models.readers import Course, Judged, softmax
from kgbuild.options import TrainingOptions
from kgbuild.records import Link
from kgbuild.temporal.labels import LABELS, Scheme
from kgbuild.temporal.pairs import candidate_pairs, gold_pairs, positions
from kgbuild.temporal.scores import headline
from kgbuild.workspace import Workspace

STEPS = {
    "One classifier": Design(False, False, False, False),
    "Four classifiers": Design(True, False, False, False),
    "+ linguistic features": Design(True, True, False, False),
    "+ rules as features": Design(True, True, True, False),
    "+ rules first": Design(),
    "Rules alone": Design(classifier=False),
}


def scores(reader, data):
    counts = []
    for linked, graph in data:
        place, gold = positions(graph.mentions), gold_pairs(linked.note)
        pairs = [(place[a], place[b]) for a, b in (*candidate_pairs(graph), *gold)]
        read = reader.read(Layout(graph.text, graph.mentions), pairs)
        odds = softmax(read[:, :3])
        given = [
            Link(*pair, LABELS[n])
            for pair, n in zip(gold, odds[-len(gold) :].argmax(1), strict=True)
        ]
        judged = Judged(expit(read[:, -1]), odds, odds)
        counts.append(
            count(
                linked.note,
                given,
                timeline_of(linked, graph, judged, np.ones(len(pairs)), Scheme()),
            )
        )
    return " | ".join(
        f"{headline(own.sum(0), MEASURES[name]):.1f}" for name, own in stacked(counts).items()
    )


def main(train, test):
    train, test = Corpus.of(Workspace(train)), Corpus.of(Workspace(test)).labelled
    course = Course(Scheme(), TrainingOptions(), train.is_name)
    print("| Hybrid | Given pairs | Timeline | Closure |")
    for name, design in STEPS.items():
        print(
            f"| {name} | {scores(HybridReader.fit(train.notes, course, design), test)} |",
            flush=True,
        )
    print("| Layered, without | Given pairs | Timeline | Closure |")
    for group in ("nothing", *LAYERED, *EXTRAS):
        print(
            f"| {group} | {scores(LayeredReader.fit(train.notes, course, [group]), test)} |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack = benchmark_pack(scratch)
        main(*(built("maccrobat", split, pack) for split in ("train", "test")))
