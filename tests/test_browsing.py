"""The library of queries, the RDF twin, all of PrimeKG, and forgetting a patient."""

import re
import urllib.request

import pyarrow.parquet as pq
import pytest
import rdflib
from faulty_endpoint import FaultyEndpoint
from helpers import ROOT, contents, exported, note, write_jsonl
from servers import Neo4jServer

import kgbuild
from kgbuild.graph import merging

QUERIES = ROOT / "cypher" / "queries"
EXPECTED = {
    "patient_timeline": "amoxicillin",
    "patient_graph": "azithromycin",
    "pair_subgraph": "Amoxicillin",
    "concept_neighbours": "INDICATION",
    "before_concept": "amoxicillin",
}


@pytest.mark.parametrize("file", sorted(QUERIES.iterdir()), ids=lambda file: file.stem)
def test_each_query_answers_with_its_own_example(built, neo4j_uri, cypher, file):
    kgbuild.merge(built, neo4j_uri)
    example = dict(re.findall(r"(\w+): '(.*?)'", re.search(r":param .*", file.read_text())[0]))
    rows = cypher(file.read_text(), **example)
    names = [node["name"] for row in rows for node in getattr(row[0], "nodes", ())]
    assert EXPECTED[file.stem] in str(names or rows)


def test_every_node_has_a_caption_and_browser_is_served(built, neo4j_server, cypher):
    kgbuild.merge(built, neo4j_server.uri)
    assert cypher("MATCH (n) WHERE n.name IS NULL RETURN n") == []
    assert {"Event", "Time", "Drug", "Disorder"} <= {
        label for (label,) in cypher("MATCH (n) UNWIND labels(n) AS l RETURN DISTINCT l")
    }
    assert {"name", "cui"} <= {
        key for (keys,) in cypher("SHOW INDEXES YIELD properties") for key in keys or ()
    }
    has_browser = (ROOT / ".local" / "neo4j-browser").exists()
    if has_browser:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert (
            b"Neo4j Browser"
            in direct.open(f"http://127.0.0.1:{neo4j_server.http_port}/browser/").read()
        )


def test_sparql_and_cypher_give_the_same_answer(built, neo4j_uri, cypher, tmp_path):
    odd = '> "a""" \\ \n} .'
    kgbuild.build(
        write_jsonl(
            tmp_path / "n.jsonl",
            [note("{fever} then {X}".replace("X", odd.replace("}", "")), note_id=odd)],
        ),
        built,
        neo4j=neo4j_uri,
    )
    kgbuild.export(built, tmp_path / "g.ttl", "turtle")
    graph = rdflib.Graph().parse(tmp_path / "g.ttl")
    sparql = """SELECT ?patient ?first ?second ?concept WHERE {
        ?a time:before ?b ; rdfs:label ?first . ?b rdfs:label ?second ; kg:names ?concept .
        ?s rdf:subject ?a ; rdf:object ?b ; prov:wasDerivedFrom kg:patient .
        ?p kg:hasNote/kg:hasMention ?a ; rdfs:label ?patient .
        FILTER STRSTARTS(STR(?concept), "https://uts.nlm.nih.gov/") }"""
    twin = """MATCH (p:Patient)-[:HAS_NOTE]->()-[:HAS_MENTION]->(a)-[:BEFORE]->(b)-[:NAMES]->(c)
        WHERE c.cui IS NOT NULL
        RETURN p.patient_id, a.text, b.text, 'https://uts.nlm.nih.gov/uts/umls/concept/' + c.cui"""
    answers = sorted(tuple(map(str, row)) for row in graph.query(sparql))
    assert answers and answers == sorted(cypher(twin))
    assert (None, rdflib.RDFS.label, rdflib.Literal(odd)) in graph
    assert (rdflib.URIRef("https://identifiers.org/drugbank:DB01060"), None, None) in graph


def test_all_of_primekg_by_merge_and_by_the_offline_importer(
    tmp_path, pack, neo4j_uri, cypher, monkeypatch
):
    monkeypatch.setattr(merging, "BATCH", 2)  # So that even this pack takes several.
    monkeypatch.setattr(merging, "_FACTS_AT_ONCE", 3)
    workspace = tmp_path / "w"
    kgbuild.link(write_jsonl(tmp_path / "n.jsonl", [note("{aspirin}")]), workspace, pack)
    curated = "MATCH ()-[r:!SAME_AS {source: 'curated'}]->() RETURN count(r)"
    for part, edges in ((None, 1), ("all", 5), (None, 5), ("used", 1)):
        kgbuild.merge(workspace, neo4j_uri, part)
        assert cypher(curated) == [(edges,)]
    assert kgbuild.export(workspace, tmp_path / "bulk", "neo4j-import") == {"nodes": 8, "edges": 5}
    server = Neo4jServer(tmp_path / "neo4j")
    server("import", tmp_path / "bulk")
    try:
        server("start")
        monkeypatch.setenv("KGBUILD_NEO4J_PASSWORD", (server.home / "password").read_text())
        merged = kgbuild.merge(workspace, server.uri)
    finally:
        server("stop")
    # Only the note, its concept and the edge from that to PrimeKG were missing.
    assert (merged["facts"], merged["written"], merged["removed"]) == (6, 3, 0)


def everything_in(folder):
    tables = [pq.read_table(file).to_pylist() for file in folder.rglob("*.parquet")]
    return (str(tables) + str(contents(folder))).lower()


def test_a_forgotten_patient_cannot_be_found(built, neo4j_uri, cypher, serve, tmp_path):
    secret = note(
        "{Zorvalimab} from Dr Quillfeather, then {fever}.",
        note_id="zq-note",
        patient_id="zq-patient",
    )
    before, words = exported(built), ("zorvalimab", "quillfeather", "zq-")
    kgbuild.link(write_jsonl(tmp_path / "n.jsonl", [secret]), built)
    endpoint = serve(FaultyEndpoint())
    for cache in (None, tmp_path / "replies"):
        kgbuild.generate(built, endpoint.url, cache=cache)
    kgbuild.merge(built, neo4j_uri)

    def found():
        stored = str(
            cypher("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN properties(n), properties(r)")
        ).lower()
        places = {
            "workspace": everything_in(built),
            "cache": everything_in(tmp_path / "replies"),
            "neo4j": stored,
        }
        return {place for place, text in places.items() if any(word in text for word in words)}

    assert found() == {"workspace", "cache", "neo4j"}
    summary = kgbuild.forget(built, "zq-patient")
    assert found() == set() and "exports, pages" in summary["reminder"]
    assert exported(built).keys() == before.keys()
    again = kgbuild.merge(built, neo4j_uri)
    assert (again["written"], again["removed"]) == (0, 0)
