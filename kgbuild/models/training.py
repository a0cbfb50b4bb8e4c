"""The train stage: readers on all the notes, and a judge on their out-of-fold scores."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from kgbuild import files, models, progress
from kgbuild.errors import KgbuildError
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.models import teaching
from kgbuild.models.corpus import Corpus, Labelled, text_digest
from kgbuild.models.gnn.encoder import fingerprint, load_encoder
from kgbuild.models.gnn.judge import Case, Judge
from kgbuild.models.layout import layout_of
from kgbuild.models.model import WEIGHTS, Trained, arrays_of, case_of
from kgbuild.models.readers import (
    CLOSE,
    UNKNOWN,
    Arrays,
    Course,
    Gold,
    Reader,
    draft,
    folds_of,
    reader_class,
)
from kgbuild.models.words import Habits
from kgbuild.options import TrainingOptions
from kgbuild.records import Note, NoteGraph
from kgbuild.temporal.pairs import candidate_pairs, gold_pairs

# For each system, the readers on its panel. The last drafts the patient graph by default.
_PANELS = {"gnn": ("encoder", "words"), "layered": ("layered",), "hybrid": ("hybrid",)}
# On a larger corpus a close reader would add much time, and the one pass has examples enough.
_FEW_PAIRS, _CLOSE_EPOCHS = 4000, 3
log = logging.getLogger(__name__)


@contextmanager
def checkpoints(folder: Path, keep: bool) -> Iterator[Path]:
    """A folder that outlives a run which fails or is stopped."""
    if files.is_free(folder):
        files.write_manifest(folder, "checkpoint", {})
    elif files.kind_of(folder) != "checkpoint":
        raise KgbuildError(f"{folder} is not a checkpoint. Name a new folder with --checkpoint.")
    else:
        log.info("Resuming from %s", folder)
    try:
        yield folder
    except KgbuildError:
        if len(list(folder.iterdir())) == 1:
            shutil.rmtree(folder)
        raise
    if not keep:
        shutil.rmtree(folder)


class Bench(NamedTuple):
    """A system's readers, trained on some notes."""

    parts: dict[str, Reader]
    drafter: str
    panel: Sequence[str]
    habits: Habits

    def case(self, note: Note, graph: NoteGraph, course: Course) -> tuple[Case, list[int]]:
        """A note's candidate pairs, then its other gold pairs."""
        layout = layout_of(graph.text, graph.mentions)
        drafted = draft(self.parts[self.drafter], course.scheme, layout)
        pairs = list(dict.fromkeys((*candidate_pairs(graph), *gold_pairs(note))))
        cut = subgraphs(graph._replace(draft=drafted), pairs)
        case, widths = case_of(cut, [self.parts[name] for name in self.panel])
        gold, places = Gold(note, course.scheme), [pair.in_text_order for pair in cut.pairs]
        stated = [gold.stated.get(place, UNKNOWN) for place in places]
        case = case._replace(usual=self.habits(layout, places))
        if CLOSE in self.parts:
            asked = [place for place in places if place in gold.stated]
            case = case._replace(close=self.parts[CLOSE].read(layout, asked))
        return case._replace(implied=[gold.implied(*p) for p in places], stated=stated), widths


class Trainer:
    def __init__(self, system: str, course: Course, checkpoint: Path) -> None:
        self.course, self._checkpoint = course, checkpoint
        # Trainings that begin from different weights must not share a checkpoint.
        self._start = [float(array.sum(dtype=float)) for array in (course.start or {}).values()]
        self._panel = _PANELS[system]
        self._drafter = course.options.drafter or self._panel[-1]
        self.widths: list[int] = []
        self._finder: Any = None

    def _reader(self, name: str, notes: Sequence[Note], texts: Sequence[str]) -> Reader:
        kind = reader_class(name)
        if name not in ("encoder", CLOSE):  # The others train in seconds.
            return kind.fit(notes, self.course)
        options = self.course.options
        taught = [(note.text, note.mentions, note.links) for note in notes]
        epochs = (name, options.close_epochs) if name == CLOSE else options.epochs
        chosen = self.course.scheme, options.encoder, epochs, options.seed
        key = files.digest(taught, *chosen, *self._start, *texts)
        path, scratch = (self._checkpoint / f"{key}{end}.safetensors" for end in ("", "-epoch"))
        if path.exists():
            with (
                files.undamaged(path, "Delete it, to train that part afresh."),
                safe_open(path, "np") as file,
            ):
                return kind.restore(json.loads(file.metadata()["settings"]), load_file(path))
        start = (
            teaching.taught(texts, notes, self._finder, self.course) if texts else self.course.start
        )
        reader = kind.fit(notes, self.course._replace(start=start, scratch=scratch))
        settings, arrays = reader.stored()
        with files.new_file(path) as whole:
            save_file(arrays, whole, {"settings": json.dumps(settings)})
        scratch.unlink()
        return reader

    def bench(self, notes: Sequence[Note], texts: Sequence[str] = ()) -> Bench:
        """With `texts` to teach on, the last bench's encoder finds their mentions."""
        names = dict.fromkeys((self._drafter, *self._panel))
        parts = {name: self._reader(name, notes, texts) for name in names}
        if self.course.options.close_epochs:
            parts[CLOSE] = self._reader(CLOSE, notes, ())
        self._finder = parts.get("encoder")
        return Bench(parts, self._drafter, self._panel, Habits.fit(notes, self.course.scheme))

    def cases(self, bench: Bench, data: Sequence[Labelled]) -> list[Case]:
        cases = []
        for each in progress.track(data, "Reading", len(data)):
            case, self.widths = bench.case(each.linked.note, each.graph, self.course)
            cases.append(case)
        return cases

    def out_of_fold(self, corpus: Corpus) -> list[tuple[list[Labelled], list[Case]]]:
        """For each fold, its notes as read by readers that have seen none of its patients."""
        folds = folds_of(corpus.notes, self.course.options.folds)
        found = []
        for number, held_out in enumerate(folds, 1):
            log.info("Fold %d of %d", number, len(folds))
            bench = self.bench([note for note in corpus.notes if note.patient_id not in held_out])
            own = [each for each in corpus.labelled if each.graph.patient_id in held_out]
            found.append((own, self.cases(bench, own)))
        return found

    def judge(self, cases: Sequence[Case], graph: bool) -> Judge:
        labels, seed = len(self.course.scheme.labels), self.course.options.seed
        return Judge.fit(cases, self.widths, labels, graph, seed)


def _start(corpus: Corpus, system: str, options: TrainingOptions) -> Arrays | None:
    """The bundled model's tuned encoder, unless it has seen any of the notes: it would then know
    the answers in every fold."""
    if system != "gnn" or options.from_scratch:
        return None
    bundled = models.describe(models.BUNDLED)
    if not set(bundled["training"]["text_digests"].split()).isdisjoint(
        map(text_digest, corpus.notes)
    ):
        return None
    if (
        fingerprint(load_encoder(options.encoder)[1])
        != bundled["parts"]["encoder"]["encoder_fingerprint"]
    ):
        return None
    log.info("Starting from the bundled model. --from-scratch starts from its base encoder.")
    return arrays_of(load_file(models.folder_of(models.BUNDLED) / WEIGHTS), "encoder")


def course_of(corpus: Corpus, system: str, options: TrainingOptions) -> Course:
    scheme = corpus.scheme(options.labels)
    folds_of(corpus.notes, options.folds)
    if options.close_epochs is None and system == "gnn":
        few = sum(len(gold_pairs(note)) for note in corpus.notes) < _FEW_PAIRS
        options = replace(options, close_epochs=_CLOSE_EPOCHS if few else 0)
    return Course(scheme, options, corpus.is_name, _start(corpus, system, options))


def train(corpus: Corpus, output: Path, system: str, options: TrainingOptions) -> dict[str, Any]:
    course = course_of(corpus, system, options)
    summary = {**corpus.summary(course.scheme), "labels": list(course.scheme.labels)}
    texts = list(teaching.read_texts(Path(options.unlabelled))) if options.unlabelled else []
    output = output.resolve()
    files.check_replaceable(output, "model")
    kept = Path(options.checkpoint or output.with_name(f"{output.name}.checkpoint"))
    with checkpoints(kept, keep=bool(options.checkpoint)) as folder:
        trainer = Trainer(system, course, folder)
        cases = [case for _, own in trainer.out_of_fold(corpus) for case in own]
        judge = trainer.judge(cases, graph=system == "gnn")
        log.info("All notes")
        record = {
            **{k: vars(course.options)[k] for k in ("epochs", "close_epochs", "folds", "seed")},
            **{key: summary[key] for key in ("notes", "pairs")},
            "unlabelled_notes": len(texts),
            "from_bundled": course.start is not None,
            "text_digests": " ".join(sorted(map(text_digest, corpus.notes))),
        }
        trained = Trained(course.scheme, *trainer.bench(corpus.notes, texts), judge)
        with files.new_folder(output, "model") as scratch:
            trained.save(scratch, system, record)
    return summary
