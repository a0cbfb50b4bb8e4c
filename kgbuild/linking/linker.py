"""Linking a note's mentions: search each reading, drop what does not fit, rank the rest."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from kgbuild.knowledge import groups, keys
from kgbuild.knowledge.pack import Pack, PackConcept
from kgbuild.linking.readings import MODIFIERS, SITE, TOKEN, Reader, Reading
from kgbuild.linking.search import BROADER, Hit, Search, by_keys, same_name
from kgbuild.mentions import abbreviations, kinds
from kgbuild.options import one_of
from kgbuild.records import Candidate, Concept, Grounding, Mention, is_cui

LINKERS = ("kgbuild", "scispacy")
CANDIDATES = 5
TERM = "term"
_SITE_SCORE = 0.6
_FITS = {
    kinds.PROBLEM: groups.bits(groups.DISORDER),
    kinds.TEST: groups.bits(groups.PROCEDURE, groups.OTHER),
    kinds.TREATMENT: groups.bits(groups.DRUG, groups.PROCEDURE, groups.OTHER),
    kinds.OCCURRENCE: groups.bits(groups.PROCEDURE, groups.OTHER, groups.DISORDER),
}
_EVENTS = {
    groups.DISORDER: "Disease_disorder",
    groups.DRUG: "Medication",
    groups.PROCEDURE: "Therapeutic_procedure",
}
# Vocabularies list these among the disorders.
_NO_EVENTS = frozenset(
    keys.words(
        "left right sided bilateral unilateral mild moderate severe severity profound borderline "
        "acute subacute chronic progressive recurrent transient stable episodic frequent onset "
        "proximal distal central peripheral lateral focal diffuse generalized "
        "generalised localized localised sporadic "
        "low high grade i ii iii iv all child adult infant disease disorder condition syndrome "
        "position soft sterile tender blood glass lead water oxygen healthy affected"
    )
)
_Query = tuple[tuple[Reading, ...], str | None]


class Linked(NamedTuple):
    """A grounding, and the pack's rows for its nodes."""

    grounding: Grounding
    rows: Sequence[int] = ()


def term(text: str) -> Concept | None:
    """An unlinked string as a concept of its own, unless it has no word in it."""
    name = " ".join(text.split())[:200]
    found = keys.words(name)
    if not any(len(word) > 1 and word.isalpha() for word in found):
        return None
    if keys.is_acronym(name) and len(name) <= 4:
        return Concept(f"{TERM}:{name}", name, TERM)
    name = " ".join(found)
    return Concept(f"{TERM}:{name}", name, TERM)


def _spelling(text: str) -> str:
    """What overrides are matched on. Case is ignored, except in a short form."""
    return concept.name if (concept := term(text)) else text


class Linker:
    """`overrides` gives a site's own concept for a string, or None to leave the string unlinked."""

    def __init__(
        self, pack: Pack, kind: str = "kgbuild", overrides: Mapping[str, str | None] | None = None
    ) -> None:
        one_of("linker", kind, LINKERS)
        self.pack = pack
        self.searches = 0
        self._in_context = kind == "kgbuild"
        self._search: Search = by_keys(pack)
        if kind == "scispacy":
            from kgbuild.linking.reference import by_scispacy

            self._search = by_scispacy(pack)
        self._overrides = {_spelling(text): cui for text, cui in (overrides or {}).items()}
        self._hits: dict[str, list[Hit]] = {}
        self._linked: dict[_Query, Linked] = {}
        self.type_of = lru_cache(maxsize=50_000)(self._type_of)

    def link_strings(self, texts: Sequence[str]) -> list[Linked]:
        """With no note around them."""
        return self._link([((Reading(" ".join(text.split())),), None) for text in texts])

    def link_note(
        self, text: str, mentions: Sequence[Mention], guessed: bool = False
    ) -> list[Linked]:
        """One result for each mention. Times are not linked.

        A type that was `guessed` gives way to a name that takes in the words around the mention.
        """
        events = [mention for mention in mentions if mention.kind == "event"]
        wanted = {token for mention in events for token in TOKEN.findall(mention.words(text))}
        defined = abbreviations.definitions(text, wanted)
        reader = Reader(text, defined, self._in_context)
        queries: list[_Query] = []
        for mention in events:
            if self._overridden(mention.words(text)):
                queries.append(((Reading(mention.words(text)),), None))
            else:
                queries.append((reader.readings(mention), kinds.kind_of(mention.type)))
        results = self._link(queries)
        for place, (ways, _) in enumerate(queries if guessed else ()):
            if not results[place].grounding.candidates:
                (untyped,) = self._link([(ways, None)])
                if any(MODIFIERS in best.match for best in untyped.grounding.candidates[:1]):
                    results[place] = untyped
        linked = iter(results)
        return [next(linked) if m.kind == "event" else Linked(Grounding()) for m in mentions]

    def of_concept(self, concept: Concept) -> Linked:
        """A concept by its id, with its own nodes. One that the pack lacks has no candidates."""
        row = self.pack.row_of(concept.id)
        if row is None:
            return Linked(Grounding(concept))
        found = self.pack.concept(row)
        return self._grounded([(Candidate(found.id, found.name, 1.0, found.name, "id"), found)])

    def _type_of(self, text: str) -> str | None:
        """If the words themselves, and no fewer, name a disorder, a drug or a procedure."""
        found = keys.words(text)
        if (
            not found
            or not keys.FILLERS.isdisjoint((found[0], found[-1]))
            or _NO_EVENTS.issuperset(found)
        ):
            return None
        types = (
            name
            for hit in same_name(self.pack, text, found)
            for concept in [self.pack.concept(hit.row)]
            if _plausible(hit, concept, Reading(text), None)
            and len(keys.words(hit.term)) == len(found)
            # Some vocabularies list "liver" as a name of "liver neoplasm".
            and not set(keys.words(hit.term)) < set(keys.words(concept.name))
            for group, name in _EVENTS.items()
            if concept.groups & groups.bits(group)
        )
        return next(types, None)

    def _overridden(self, text: str) -> bool:
        return bool(self._overrides) and _spelling(text) in self._overrides

    def _link(self, queries: Sequence[_Query]) -> list[Linked]:
        if len(self._hits) > 100_000:
            self._hits.clear()
            self._linked.clear()
        texts = dict.fromkeys(reading.text for ways, _ in queries for reading in ways)
        if new := [text for text in texts if text not in self._hits]:
            self.searches += len(new)
            self._hits.update(zip(new, self._search(new), strict=True))
        found = []
        for ways, kind in queries:
            # Most readings find nothing, and without them the same query comes again and again.
            query = tuple(way for way in ways if _is_own(way) or self._hits[way.text]), kind
            if query not in self._linked:
                self._linked[query] = self._choose(*query)
            found.append(self._linked[query])
        return found

    def _choose(self, ways: Sequence[Reading], kind: str | None) -> Linked:
        own = next(filter(_is_own, ways)).text
        ranked: dict[str, tuple[Candidate, PackConcept]] = {}
        for pair in self._override(own) if self._overridden(own) else self._candidates(ways, kind):
            ranked.setdefault(pair[0].cui, pair)
        if not ranked:
            return Linked(Grounding(term(own)))
        return self._grounded(list(ranked.values())[:CANDIDATES])

    def _grounded(self, ranked: Sequence[tuple[Candidate, PackConcept]]) -> Linked:
        first = ranked[0][1]
        rows = next((concept.nodes for _, concept in ranked if concept.nodes), [])
        grounding = Grounding(
            Concept(first.id, first.name, groups.first_of(first.groups) or "concept"),
            tuple(map(self.pack.node, rows)),
            tuple(candidate for candidate, _ in ranked),
            borrowed=rows != first.nodes,
        )
        return Linked(grounding, rows)

    def _override(self, text: str) -> Iterator[tuple[Candidate, PackConcept]]:
        if cui := self._overrides[_spelling(text)]:
            row = self.pack.row_of(cui)
            concept = PackConcept(cui, cui, 0, 0, []) if row is None else self.pack.concept(row)
            yield Candidate(cui, concept.name, 1.0, _spelling(text), "override"), concept

    def _candidates(
        self, ways: Sequence[Reading], kind: str | None
    ) -> Iterator[tuple[Candidate, PackConcept]]:
        for way in ways:
            hits = [(hit, self.pack.concept(hit.row)) for hit in self._hits[way.text]]
            if self._in_context:
                hits = [pair for pair in hits if _plausible(*pair, way, kind)]
                hits.sort(key=lambda pair: _rank(pair[0], pair[1], kind))
            else:
                hits.sort(key=lambda pair: (-pair[0].score, pair[1].id))
            for hit, concept in hits:
                score, match = hit.score, "+".join(filter(None, (way.through, hit.match)))
                if way.through == SITE:
                    score, match = _SITE_SCORE, SITE
                yield Candidate(concept.id, concept.name, score, hit.term, match), concept


def _is_own(way: Reading) -> bool:
    return way.through not in (MODIFIERS, SITE)


def _is_own_name(hit: Hit, concept: PackConcept) -> bool:
    return keys.key(hit.term) == keys.key(concept.name)


def _rank(hit: Hit, concept: PackConcept, kind: str | None) -> tuple[object, ...]:
    misfit = bool(kind and concept.groups and not _FITS[kind] & concept.groups)
    # UMLS numbered its common concepts first, and a much-named concept is a much-used one.
    recent = is_cui(concept.id) and concept.id >= "C01"
    return (
        -min(hit.score, 0.9),
        misfit,
        not is_cui(concept.id),
        -min(hit.score, 0.95),
        recent,
        not _is_own_name(hit, concept),
        -concept.names,
        concept.id,
    )


def _plausible(hit: Hit, concept: PackConcept, way: Reading, kind: str | None) -> bool:
    if not _is_own(way) and (hit.match == BROADER or keys.is_acronym(hit.term)):
        return False
    if concept.groups == groups.bits(groups.PROTEIN):
        # A gene's symbol is often another thing's short form.
        return kind == kinds.TEST and _is_own(way) and hit.score >= 0.95 and len(hit.term) > 2
    if way.through == SITE and kind not in (None, kinds.PROBLEM):
        return False
    # Two letters, undefined, could be anything. Three small ones are a word, not a short form.
    word_like = len(hit.term) == 3 and not (hit.term.isupper() or way.text.isupper())
    if (len(hit.term) < 3 or word_like) and not _is_own_name(hit, concept):
        return False
    if not kind or not concept.groups:
        return True
    # A test is named after the substance that it measures, or with its result: "raised urea".
    also = groups.DRUG if _is_own(way) else groups.DISORDER
    return bool((_FITS[kind] | (groups.bits(also) if kind == kinds.TEST else 0)) & concept.groups)
