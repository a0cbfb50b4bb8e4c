"""The merged graph as Turtle: OWL-Time for order, PROV-O for sources, public IRIs for concepts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rdflib import PROV, RDF, RDFS, TIME, XSD, Graph, Literal, Namespace, URIRef

from kgbuild import files
from kgbuild.graph.merged import Predicted
from kgbuild.graph.rows import fact_id, fact_type
from kgbuild.records import FLAGS, PATIENT, PLACEMENT, Concept, Fact, Link, is_cui
from kgbuild.tables import batched
from kgbuild.temporal import labels
from kgbuild.temporal.patients import SAME_CONCEPT

KG = Namespace("urn:kgbuild:ontology:")
_OBO = "http://purl.obolibrary.org/obo/"
_IRIS = {
    **{prefix: f"{_OBO}{prefix}_" for prefix in ("MONDO", "HP", "UBERON", "DOID", "GO")},
    "MESH": "http://id.nlm.nih.gov/mesh/",
    "DRUGBANK": "https://identifiers.org/drugbank:",
    "NCBI": "https://identifiers.org/ncbigene:",
    "REACTOME": "https://identifiers.org/reactome:",
    "RXCUI": "http://purl.bioontology.org/ontology/RXNORM/",
}
_INTERVALS = {
    labels.OVERLAP: KG.intersects,
    labels.CONTAINS: TIME.intervalContains,
    labels.BEGINS_ON: KG.startsWith,
    labels.ENDS_ON: KG.endsWith,
}
_POINTS = {
    labels.BEFORE: TIME.before,
    labels.OVERLAP: TIME.intervalEquals,
    labels.AFTER: TIME.after,
}
_PATIENTS_AT_ONCE = 20


def _own(*names: str) -> URIRef:
    return URIRef("urn:kgbuild:" + ":".join(quote(name, safe="") for name in names))


def concept_iri(concept: str) -> URIRef:
    if is_cui(concept):
        return URIRef(f"https://uts.nlm.nih.gov/uts/umls/concept/{concept}")
    prefix, _, code = concept.partition(":")
    if prefix in _IRIS:
        return URIRef(_IRIS[prefix] + quote(code.partition("#")[0], safe=""))
    return _own("concept", concept)


def _camel(name: str) -> URIRef:
    first, *rest = name.lower().split("_")
    return KG[first + "".join(map(str.title, rest))]


class _Writer:
    def __init__(self, workspace: str) -> None:
        self._workspace, self._seen = workspace, set[str]()
        self.graph = Graph()

    def _describe(self, subject: URIRef, values: Iterable[tuple[URIRef, Any]]) -> None:
        for predicate, value in values:
            if value is not None:
                term = value if isinstance(value, URIRef | Literal) else Literal(value)
                self.graph.add((subject, predicate, term))

    def _state(
        self, name: URIRef, triple: tuple[URIRef, URIRef, URIRef], source: str, **more: Any
    ) -> None:
        """The triple itself, and a statement that says where it came from."""
        self.graph.add(triple)
        parts = zip(
            (RDF.type, RDF.subject, RDF.predicate, RDF.object),
            (RDF.Statement, *triple),
            strict=True,
        )
        self._describe(
            name,
            [*parts, (PROV.wasDerivedFrom, KG[source]), *((_camel(k), v) for k, v in more.items())],
        )

    def _concept(self, concept: Concept) -> None:
        values = (RDF.type, KG.Concept), (RDFS.label, concept.name), (KG.type, concept.type)
        self._describe(concept_iri(concept.id), values)

    def _fact(self, fact: Fact) -> None:
        triple = concept_iri(fact.head), _camel(fact_type(fact)), concept_iri(fact.tail)
        self._state(
            _own("fact", fact_id(fact)),
            triple,
            fact.source,
            wording=fact.predicate,
            model=fact.model,
        )

    def _link(self, head: URIRef, tail: URIRef, link: Link, intervals: bool) -> None:
        known = _INTERVALS.get(link.relation) if intervals else None
        plain = KG.sameConcept if link.relation == SAME_CONCEPT else KG.related
        triple = head, known or _POINTS.get(labels.fold(link.relation) or "", plain), tail
        self._state(
            _own("link", files.digest(triple)),
            triple,
            PATIENT,
            wording=link.relation,
            probability=link.probability,
        )

    def add(self, each: Predicted) -> None:
        note, graph = each.note, each.graph

        def mention_iri(mention: str, note_id: str = note.note_id) -> URIRef:
            return _own(self._workspace, "note", note_id, mention)

        patient = _own(self._workspace, "patient", note.patient_id)
        document = _own(self._workspace, "note", note.note_id)
        self._describe(
            patient, [(RDF.type, KG.Patient), (RDFS.label, note.patient_id), (KG.hasNote, document)]
        )
        date = note.date and Literal(note.date[:10], datatype=XSD.date)
        self._describe(document, [(RDF.type, KG.Note), (RDFS.label, note.note_id), (KG.date, date)])
        for mention, anchors, event in zip(graph.mentions, graph.anchors, each.events, strict=True):
            dates = (KG.earliest, event.earliest), (KG.latest, event.latest)
            self.graph.add((document, KG.hasMention, mention_iri(mention.id)))
            self._describe(
                mention_iri(mention.id),
                [
                    (RDF.type, KG[mention.kind.title()]),
                    (RDFS.label, event.text),
                    (KG.type, mention.type),
                    (KG.start, mention.start),
                    (KG.end, mention.end),
                    (PROV.wasQuotedFrom, document),
                    *((KG[flag], getattr(event.context, flag)) for flag in FLAGS),
                    *((_camel(name), getattr(event, name)) for name in PLACEMENT),
                    *((name, Literal(value, datatype=XSD.date)) for name, value in dates if value),
                    *((KG.names, concept_iri(anchor)) for anchor in anchors),
                ],
            )
        for link in graph.timeline:
            self._link(mention_iri(link.source), mention_iri(link.target), link, each.intervals)
        for source_note, source, _, target, relation in each.joins:
            self._link(
                mention_iri(source, source_note),
                mention_iri(target),
                Link(source, target, relation),
                False,
            )
        for concept in graph.knowledge.concepts:
            if concept.id not in self._seen:
                self._concept(concept)
        for fact in graph.knowledge.facts:
            if fact_id(fact) not in self._seen:
                self._fact(fact)
        self._seen.update(
            map(fact_id, graph.knowledge.facts), (c.id for c in graph.knowledge.concepts)
        )


def write_turtle(
    path: Path, patients: Iterable[Sequence[Predicted]], workspace: str
) -> dict[str, int]:
    """A few patients at a time, since Turtle documents can be joined end to end."""
    writer, triples = _Writer(workspace), 0
    with files.new_file(path) as scratch, scratch.open("wb") as stream:
        stream.write(files.resource("graphs/ontology.ttl").read_bytes())
        for batch in batched(patients, _PATIENTS_AT_ONCE):
            writer.graph = Graph()
            writer.graph.bind("kg", KG)
            for each in (each for notes in batch for each in notes):
                writer.add(each)
            writer.graph.serialize(stream, "turtle")
            triples += len(writer.graph)
    return {"triples": triples}
