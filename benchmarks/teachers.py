"""The classic systems as drafters and as teachers of the GNN model, by cross-validation on train.

python benchmarks/teachers.py [CHECKPOINT]
"""

import sys
import tempfile
from pathlib import Path

from common import benchmark_pack, built, show_counts, unlabelled

from kgbuild.models.ablation import scored
from kgbuild.models.corpus import Corpus
from kgbuild.models.readers import Course, folds_of, reader_class
from kgbuild.models.training import Trainer
from kgbuild.options import TrainingOptions
from kgbuild.temporal.labels import Scheme
from kgbuild.workspace import Workspace

CASES = 500


def show(name, trainer, folds):
    counts = []
    for (_, taught), own in zip(folds, folds[::-1], strict=True):
        counts += scored(trainer.judge(taught, graph=True), Scheme(), *own)
    show_counts(name, counts)


def main(workspace, checkpoint):
    corpus = Corpus.of(Workspace(workspace))
    course = Course(Scheme(), TrainingOptions(), corpus.is_name)
    trainer, folds = Trainer("gnn", course, checkpoint), {}
    for held_out in folds_of(corpus.notes, 2):
        notes = [note for note in corpus.notes if note.patient_id not in held_out]
        bench = trainer.bench(notes)
        classic = {name: reader_class(name).fit(notes, course) for name in ("layered", "hybrid")}
        pupil = trainer.bench(notes, [case["text"] for case in unlabelled(CASES)])
        variants = {
            "drafted by the regression": bench,
            **{
                f"drafted by {n}": bench._replace(parts=bench.parts | classic, drafter=n)
                for n in classic
            },
            "taught by both": pupil,
        }
        own = [each for each in corpus.labelled if each.graph.patient_id in held_out]
        for name, variant in variants.items():
            folds.setdefault(name, []).append((own, trainer.cases(variant, own)))
    for name, own in folds.items():
        show(name, trainer, own)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(
            built("maccrobat", "train", benchmark_pack(scratch)), Path([*sys.argv[1:], scratch][0])
        )
