"""What a question's name or CUI stands for."""

from kgbuild.errors import KgbuildError
from kgbuild.linking.linker import Linker, term
from kgbuild.linking.search import BROADER
from kgbuild.records import is_cui


class Wanted:
    """One side of a question: any of the names between its bars, or anything narrower."""

    def __init__(self, asked: str, linker: Linker) -> None:
        self._asked, self._named, self.seen = asked, dict[str, str](), False
        self.words = {" ".join(name.lower().split()) for name in asked.split("|")}
        self.concepts: set[str] = set()
        pack = linker.pack
        for name in filter(None, map(str.strip, asked.split("|"))):
            identifier = name.upper() if is_cui(name.upper()) else name
            if (row := pack.row_of(identifier)) is not None:
                self._named[identifier] = pack.concept(row).name
                continue
            found = linker.link_strings([name])[0].grounding.candidates
            # A broader concept would take in events that were not asked about.
            self._named.update(
                (c.cui, c.name)
                for c in found
                if c.score == found[0].score and BROADER not in c.match
            )
            self.concepts.update([identifier, *([own.id] if (own := term(name)) else [])])
        self._narrower = {child for concept in self._named for child in pack.narrower(concept)}
        self.concepts |= self._named.keys() | self._narrower

    def require_known(self) -> None:
        """Or else a misspelling would put every patient down as a no."""
        if not (self._named or self.seen):
            raise KgbuildError(
                f"{self._asked!r} is not in the pack, the notes or the tables. Check the "
                "spelling, or give a CUI."
            )

    def describe(self) -> str:
        named = ", ".join(f"{name} ({concept})" for concept, name in self._named.items())
        return (
            f"{self._asked}: {named or 'those words'}, and {len(self._narrower)} narrower concepts"
        )
