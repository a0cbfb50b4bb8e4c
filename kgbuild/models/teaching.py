"""The classic systems as teachers: the encoder first learns their answers on unlabelled notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kgbuild import progress
from kgbuild.errors import KgbuildError
from kgbuild.models.gnn.reader import EncoderReader
from kgbuild.models.layout import Layout
from kgbuild.models.readers import Arrays, Course, reader_class
from kgbuild.notes import read_notes
from kgbuild.options import SYSTEMS, ReadingOptions
from kgbuild.records import Link, Note


def read_texts(path: Path) -> Iterator[str]:
    for _, note in read_notes([path], ReadingOptions(), Counter()):
        if isinstance(note, KgbuildError):
            raise note
        yield note.text


def _lessons(
    texts: Iterable[str], notes: Sequence[Note], finder: EncoderReader, course: Course
) -> Iterator[Note]:
    """With the teachers' joint answer from each mention to the next."""
    teachers = [reader_class(name).fit(notes, course) for name in SYSTEMS[1:]]
    labels = course.scheme.labels
    for text in texts:
        found = tuple(mention._replace(id=str(n)) for n, mention in enumerate(finder.find(text)))
        pairs, layout = [(n, n + 1) for n in range(len(found) - 1)], Layout(text, found)
        first, second = (teacher.read(layout, pairs)[:, : len(labels)] for teacher in teachers)
        answers = zip(pairs, (first + second).argmax(1), strict=True)
        yield Note(
            "",
            "",
            text,
            None,
            found,
            tuple(Link(str(a), str(b), labels[n]) for (a, b), n in answers),
        )


def taught(
    texts: Sequence[str], notes: Sequence[Note], finder: EncoderReader, course: Course
) -> Arrays:
    """Weights to start from. The teachers learn from `notes`, and `finder` tags the `texts`."""
    lessons = list(_lessons(progress.track(texts, "Teaching", len(texts)), notes, finder, course))
    if not any(lesson.links for lesson in lessons):
        raise KgbuildError("No two mentions were found in any one of the unlabelled notes.")
    once = course._replace(options=replace(course.options, epochs=1), scratch=None)
    return EncoderReader.fit(lessons, once).stored()[1]
