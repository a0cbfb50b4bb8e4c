"""Learning each event's relation to the note's date, to admission and to discharge."""

from collections.abc import Callable, Iterable, Sequence

from kgbuild.models.layout import Layout
from kgbuild.models.linear import Linear, hashed
from kgbuild.models.readers import Arrays
from kgbuild.records import RELATION_TO, Attribute, Note
from kgbuild.temporal.labels import DOCUMENT_LABELS

_C = 0.005
# For a note, a function from a mention's place to its features.
Describe = Callable[[Layout], Callable[[int], Iterable[str]]]


def gold_relations(note: Note, name: str) -> dict[str, str]:
    return {
        a.mention: a.value for a in note.attributes if a.name == name and a.value in DOCUMENT_LABELS
    }


class DocumentLayer:
    """A classifier for each of the three that the corpus has labels for."""

    def __init__(self, describe: Describe, arrays: Arrays) -> None:
        self._describe = describe
        self.arrays = {name: arrays[name] for name in RELATION_TO.values() if name in arrays}

    @classmethod
    def fit(cls, describe: Describe, notes: Sequence[Note]) -> "DocumentLayer":
        arrays = {}
        for name in RELATION_TO.values():
            rows, labels = [], []
            for note in notes:
                if gold := gold_relations(note, name):
                    features = describe(Layout(note.text, note.mentions))
                    own = [(at, m.id) for at, m in enumerate(note.mentions) if m.id in gold]
                    rows += [hashed(features(place)) for place, _ in own]
                    labels += [DOCUMENT_LABELS.index(gold[mention]) for _, mention in own]
            if rows:
                arrays[name] = Linear.fit(
                    rows, labels, [1] * len(rows), len(DOCUMENT_LABELS), _C
                ).weights
        return cls(describe, arrays)

    def __call__(self, layout: Layout) -> list[Attribute]:
        if not self.arrays:
            return []
        features = self._describe(layout)
        events = [(at, m.id) for at, m in enumerate(layout.mentions) if m.kind == "event"]
        rows = [hashed(features(place)) for place, _ in events]
        return [
            Attribute(mention, name, DOCUMENT_LABELS[label])
            for name, weights in self.arrays.items()
            for (_, mention), label in zip(
                events, Linear(weights).scores(rows).argmax(1), strict=True
            )
        ]
