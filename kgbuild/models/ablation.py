"""What each source adds: the same readers and the same reconciling, under judges that see more.

The judge is trained afresh for each variant. The readers see no graph, so one set serves them all.
The close reader comes after the judge, and is left out.
"""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kgbuild.errors import KgbuildError
from kgbuild.graph.subgraphs import Edge, NoteSubgraphs
from kgbuild.models.corpus import Corpus, Labelled
from kgbuild.models.evaluation import MEASURES, count, stacked
from kgbuild.models.gnn.judge import Case, Judge
from kgbuild.models.model import choice
from kgbuild.models.prediction import timeline_of
from kgbuild.models.readers import UNKNOWN
from kgbuild.models.training import Trainer, checkpoints, course_of
from kgbuild.options import TrainingOptions
from kgbuild.records import CURATED, GENERATED, NAMES, PATIENT
from kgbuild.temporal.calendar import DATED
from kgbuild.temporal.labels import Scheme
from kgbuild.temporal.scores import Counts, headline, interval, resampled

BASE, FIRST_READER, SHUFFLED, DATES = "text only", "encoder only", "all three, shuffled", "dates"
_THREE = (CURATED, GENERATED, PATIENT)
VARIANTS: dict[str, tuple[str, ...]] = {
    FIRST_READER: (),
    BASE: (),
    **{f"+ {source}": (source,) for source in _THREE},
    "all three": _THREE,
    "all three + dates": (*_THREE, DATES),
    SHUFFLED: _THREE,
}
log = logging.getLogger(__name__)


def _sees(sources: Sequence[str]) -> Callable[[Edge], bool]:
    """Every source needs the edges from mentions to concepts."""
    return lambda e: e.relation == NAMES or (DATES if e.relation in DATED else e.source) in sources


def shuffled(note: NoteSubgraphs, seed: int) -> NoteSubgraphs:
    """Each concept that the note names gets the knowledge of another that it names."""
    named = sorted({edge.tail for edge in note.edges if edge.relation == NAMES})
    random.Random(f"{seed} {note.note_id}").shuffle(named)
    new = dict(zip(named, named[1:] + named[:1], strict=True))
    return note.rewired(
        [
            e
            if e.source == PATIENT
            else e._replace(head=new.get(e.head, e.head), tail=new.get(e.tail, e.tail))
            for e in note.edges
        ]
    )


def _as_seen(case: Case, variant: str, widths: Sequence[int], seed: int) -> Case:
    note = shuffled(case.note, seed) if variant == SHUFFLED else case.note
    if VARIANTS[variant]:
        note = note.keeping(_sees(VARIANTS[variant]))
    return case._replace(note=note, scores=case.scores[:, : sum(widths)])


def scored(
    judge: Judge, scheme: Scheme, data: Sequence[Labelled], cases: Sequence[Case]
) -> Iterator[dict[str, Counts]]:
    for (linked, graph), case in zip(data, cases, strict=True):
        judged = judge(case)
        pairs = [
            choice(scheme, judge.boost, case.note, pair, odds)
            for pair, odds, gold in zip(case.note.pairs, judged.asked, case.stated, strict=True)
            if gold != UNKNOWN
        ]
        yield count(linked.note, pairs, timeline_of(linked, graph, judged, case.usual, scheme))


def _one_seed(
    trainer: Trainer, train: Corpus, test: Corpus | None
) -> Iterator[tuple[str, dict[str, Counts]]]:
    scheme, seed = trainer.course.scheme, trainer.course.options.seed
    folds = trainer.out_of_fold(train)
    # Each split: the folds that the judge learns from, and the notes that it is scored on.
    splits = [([other for other in folds if other is not fold], fold) for fold in folds]
    if test:
        splits = [
            (folds, (test.labelled, trainer.cases(trainer.bench(train.notes), test.labelled)))
        ]
    for variant, sources in VARIANTS.items():
        if variant == FIRST_READER and len(trainer.widths) == 1:
            continue
        log.info("Seed %d: %s", seed, variant)
        widths = trainer.widths[: 1 if variant == FIRST_READER else None]
        counts = list[dict[str, Counts]]()
        for taught, (data, cases) in splits:
            lessons = [_as_seen(case, variant, widths, seed) for _, own in taught for case in own]
            judge = Judge.fit(lessons, widths, len(scheme.labels), bool(sources), seed)
            counts += scored(
                judge, scheme, data, [_as_seen(case, variant, widths, seed) for case in cases]
            )
        yield variant, stacked(counts)


def _compared(runs: Sequence[Counts], base: Sequence[Counts], macro: bool) -> dict[str, Any]:
    """The interval is that of the gain, paired by note and by seed."""
    seeds, bases = ([float(headline(run.sum(0), macro)) for run in own] for own in (runs, base))
    gains = np.mean(
        [resampled(a, macro) - resampled(b, macro) for a, b in zip(runs, base, strict=True)], 0
    )
    mean = float(np.mean(seeds))
    return {
        "score": mean,
        "seeds": seeds,
        "gain": mean - float(np.mean(bases)),
        "interval": interval(gains),
    }


def ablate(
    train: Corpus,
    test: Corpus | None,
    system: str,
    options: TrainingOptions,
    seeds: int,
    scratch: Path,
) -> dict[str, Any]:
    """With no `test`, by cross-validation."""
    if test and {n.patient_id for n in train.notes} & {n.patient_id for n in test.notes}:
        raise KgbuildError("The two workspaces share a patient. Split the notes by patient.")
    if seeds < 1:
        raise KgbuildError("--seeds must be at least 1.")
    runs = defaultdict(list)
    with checkpoints(Path(options.checkpoint or scratch), keep=bool(options.checkpoint)) as folder:
        for seed in range(options.seed, options.seed + seeds):
            course = course_of(train, system, replace(options, seed=seed, close_epochs=0))
            for variant, counts in _one_seed(Trainer(system, course, folder), train, test):
                runs[variant].append(counts)
    variants = {
        variant: {
            name: _compared([run[name] for run in own], [run[name] for run in runs[BASE]], macro)
            for name, macro in MEASURES.items()
        }
        for variant, own in runs.items()
    }
    split = "held-out notes" if test else f"{options.folds}-fold cross-validation"
    return {
        "system": system,
        "scored_on": split,
        "notes": len((test or train).labelled),
        "variants": variants,
    }
