"""The hybrid's CRF, which tags each mention with its relation to its section's time."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite

from kgbuild.models.classic.parse import Parsed, parsed_of
from kgbuild.models.documents import gold_relations
from kgbuild.models.layout import Layout
from kgbuild.models.linear import hashed
from kgbuild.models.readers import Arrays
from kgbuild.records import RELATION_TO, Attribute, Note


def _token(token: Any) -> list[str]:
    word, doc = token.lower_, token.doc
    around = [
        f"{n} {doc[token.i + n].lower_}" for n in (-2, -1, 1, 2) if 0 <= token.i + n < len(doc)
    ]
    affixes = [f"prefix {word[:3]}", f"suffix {word[-2:]}", f"suffix {word[-3:]}"]
    return [
        f"word {word}",
        f"lemma {token.lemma_}",
        f"tag {token.tag_}",
        f"shape {token.shape_}",
        *affixes,
        *around,
    ]


def _sentences(parsed: Parsed) -> Iterator[tuple[list[list[str]], list[Any]]]:
    """For each sentence with an event: its tokens' features, and those events."""
    for number in parsed.members:
        if events := [parsed.arguments[place] for place in parsed.events(number)]:
            rows = [_token(token) for token in parsed.sentences[number]]
            for event in events:
                own = [
                    *("mention", f"class {event.kind}", f"preposition {event.prepositions[:1]}"),
                    *(f"verb {event.verb.lemma_}", f"verb tag {event.verb.tag_}"),
                    *(f"{name} {value}" for name, value in event.context._asdict().items()),
                    f"tenth {10 * number // len(parsed.sentences)}",
                ]
                for token in event.span:
                    rows[token.i] += own
            # Hashed, so that the saved model holds no word of a note.
            yield [list(map(str, hashed(row))) for row in rows], events


class SectionTimes:
    def __init__(self, parser: str, arrays: Arrays) -> None:
        self._parser = parser
        self.arrays = {name: arrays[name] for name in RELATION_TO.values() if name in arrays}
        # The taggers read from these bytes and keep no copy.
        self._models = {name: array.tobytes() for name, array in self.arrays.items()}
        self._taggers = {name: pycrfsuite.Tagger() for name in self._models}
        for name, tagger in self._taggers.items():
            tagger.open_inmemory(self._models[name])

    @classmethod
    def fit(cls, parser: str, notes: Sequence[Note]) -> "SectionTimes":
        arrays = {}
        for name in RELATION_TO.values():
            taught = [(note, gold) for note in notes if (gold := gold_relations(note, name))]
            trainer = pycrfsuite.Trainer(params={"c2": 1.0, "max_iterations": 80}, verbose=False)
            for note, gold in taught:
                for rows, events in _sentences(parsed_of(parser, Layout(note.text, note.mentions))):
                    tags = ["O"] * len(rows)
                    for event in events:
                        if label := gold.get(event.mention.id):
                            start, end = event.span.start, event.span.end
                            tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
                    trainer.append(rows, tags)
            if taught:
                with tempfile.TemporaryDirectory() as folder:
                    trainer.train(str(Path(folder, "crf")))
                    arrays[name] = np.fromfile(Path(folder, "crf"), np.uint8)
        return cls(parser, arrays)

    def __call__(self, layout: Layout) -> list[Attribute]:
        found = []
        for rows, events in _sentences(parsed_of(self._parser, layout)) if self._taggers else ():
            for name, tagger in self._taggers.items():
                tagger.set(rows)
                # The mentions are known, so only the choice among the labels is asked for.
                opening = [tag for tag in tagger.labels() if tag.startswith("B-")]
                for event in events if opening else ():
                    odds = [tagger.marginal(tag, event.span.start) for tag in opening]
                    found.append(
                        Attribute(event.mention.id, name, opening[int(np.argmax(odds))][2:])
                    )
        return found
