"""The concepts to ask about, the most useful first."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from kgbuild.errors import KgbuildError
from kgbuild.files import reading
from kgbuild.linking.linker import Linked, Linker
from kgbuild.records import Concept


def ranked(concepts: Counter[Concept], linker: Linker) -> list[Linked]:
    """Those that PrimeKG lacks, then the rest; within each, the frequent before the rare."""
    subjects = {concept: linker.of_concept(concept) for concept in concepts}
    order = sorted(subjects, key=lambda c: (bool(subjects[c].rows), -concepts[c], c))
    return [subjects[concept] for concept in order]


def of_terms(terms: Iterable[str], linker: Linker) -> list[Linked]:
    concepts = (linked.grounding.concept for linked in linker.link_strings(list(terms)))
    subjects = ranked(Counter(filter(None, concepts)), linker)
    if not subjects:
        raise KgbuildError("The list of terms is empty. Give one term a line.")
    return subjects


def read_terms(path: Path) -> list[str]:
    with reading(path) as stream:
        return [line.strip() for line in stream if line.strip()]
