import os
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest
from helpers import SAMPLE, contents, free_port, note, write_jsonl

import kgbuild
from kgbuild import KgbuildError
from kgbuild.graph.export import read_export

ODD = "co-occurs with `x`'})"


@pytest.fixture
def query(neo4j_uri):
    auth = ("neo4j", os.environ["KGBUILD_NEO4J_PASSWORD"])
    with neo4j.GraphDatabase.driver(neo4j_uri, auth=auth, telemetry_disabled=True) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n")
        yield lambda text: [tuple(row) for row in driver.execute_query(text).records]


def everything(query, identify="elementId"):
    nodes = query(f"MATCH (n) RETURN {identify}(n), properties(n)")
    edges = query(
        f"MATCH (a)-[r]->(b) RETURN {identify}(r), a.kgbuild_id, properties(r), b.kgbuild_id"
    )
    plain = (
        [sorted(v.items()) if isinstance(v, dict) else v for v in row] for row in nodes + edges
    )
    return sorted(map(str, plain))


def same_subgraphs(workspace, uri):
    folder = workspace.parent
    kgbuild.export(workspace, folder / "local")
    kgbuild.export(workspace, folder / "remote", neo4j=uri)
    local = list(read_export(folder / "local"))
    return any(note.pairs for note in local) and local == list(read_export(folder / "remote"))


def test_the_three_sources_meet_on_shared_concepts(built, neo4j_uri, query):
    kgbuild.merge(built, neo4j_uri)
    sources = query("MATCH ()-[r]->() RETURN DISTINCT r.source ORDER BY r.source")
    assert sources == [("curated",), ("generated",), ("patient",)]
    assert query(
        """MATCH (m:Mention)-[:NAMES]->(c:Concept {name: 'amoxicillin'})
        MATCH (c)-[:SAME_AS]->()-[:INDICATION]->(disease)
        WHERE (c)-[{source: 'generated'}]-() AND (m)-[:BEFORE|OVERLAP|AFTER]-()
        RETURN c.cui, disease.name"""
    ) == [("C0002645", "pneumonia")]


def test_merging_twice_changes_nothing(built, neo4j_uri, query):
    kgbuild.merge(built, neo4j_uri)
    before = everything(query)
    again = kgbuild.merge(built, neo4j_uri)
    assert (again["written"], again["removed"]) == (0, 0)
    assert everything(query) == before


def test_the_database_and_the_workspace_give_the_same_subgraphs(built, neo4j_uri, query):
    split = {"id": "s", "start": 0, "end": 21, "parts": [[0, 8], [17, 21]]}
    odd = {"text": "left arm and leg pain", "mentions": [split, {"start": 13, "end": 21}]}
    kgbuild.build(write_jsonl(built.parent / "n.jsonl", [odd, {"text": ""}]), built)
    with pytest.raises(KgbuildError, match="kgbuild merge"):
        kgbuild.export(built, built.parent / "remote", neo4j=neo4j_uri)
    kgbuild.merge(built, neo4j_uri)
    assert same_subgraphs(built, neo4j_uri)
    for name, uri in (("a", None), ("b", neo4j_uri)):
        kgbuild.export(built, built.parent / name, "graphml", uri)
    assert (built.parent / "a").read_bytes() == (built.parent / "b").read_bytes()


@pytest.mark.parametrize("kind", ["INDICATION", "DRAFT"])
def test_the_export_is_read_from_the_database_and_merge_repairs_it(built, neo4j_uri, query, kind):
    kgbuild.merge(built, neo4j_uri)
    query(f"MATCH ()-[r:{kind}]->() DELETE r")
    assert not same_subgraphs(built, neo4j_uri)
    kgbuild.merge(built, neo4j_uri)
    assert same_subgraphs(built, neo4j_uri)


def test_a_changed_note_leaves_nothing_stale_and_others_nodes_alone(built, neo4j_uri, query):
    kgbuild.merge(built, neo4j_uri)
    query("CREATE (:Patient {name: 'theirs'}), (:Concept {name: 'theirs'})")
    changed = note("{Cough}, then {fever}.", note_id="sample-1", patient_id="new")
    kgbuild.link(write_jsonl(built.parent / "n.jsonl", [changed]), built)
    assert kgbuild.merge(built, neo4j_uri)["removed"] > 0
    assert query("MATCH (n {name: 'theirs'}) DELETE n RETURN count(*)") == [(2,)]
    updated = everything(query, "valueType")
    query("MATCH (n) DETACH DELETE n")
    kgbuild.merge(built, neo4j_uri)
    assert everything(query, "valueType") == updated


def test_two_writers_share_concepts_and_keep_their_own_graphs(built, pack, neo4j_uri, query):
    other = built.parent / "other"
    kgbuild.build(SAMPLE, other, pack)
    with ThreadPoolExecutor() as pool:
        list(pool.map(kgbuild.merge, (built, other), [neo4j_uri] * 2))
    aspirin = "MATCH (c:Concept {cui: 'C0004057'}) RETURN COUNT { (c)<-[:NAMES]-() }"
    assert query(aspirin) == [(2,)]
    assert query("MATCH (p:Patient {patient_id: 'patient-1'}) RETURN count(p)") == [(2,)]
    assert same_subgraphs(built, neo4j_uri) and same_subgraphs(other, neo4j_uri)


def test_odd_text_is_stored_whole_as_data(tmp_path, neo4j_uri, query):
    answer = {"format_version": 1, "concept": "", "name": "fever", "model": "m", "prompt": "p"}
    triplets = write_jsonl(tmp_path / "t.jsonl", [{**answer, "triplets": [["fever", ODD, "rash"]]}])
    source = write_jsonl(tmp_path / "n.jsonl", [note("{fever}", note_id=ODD * 500)])
    kgbuild.build(source, tmp_path / "w", neo4j=neo4j_uri, triplets=triplets)
    assert query("MATCH ()-[r:RELATED_TO]->() RETURN r.predicate, r.model") == [(ODD, "m")]
    assert query("MATCH (n:Note) RETURN n.note_id") == [(ODD * 500,)]


def test_a_wrong_password_is_explained(built, neo4j_uri, monkeypatch):
    monkeypatch.setenv("KGBUILD_NEO4J_PASSWORD", "wrong")
    with pytest.raises(KgbuildError, match="KGBUILD_NEO4J_PASSWORD"):
        kgbuild.merge(built, neo4j_uri)


def test_a_dead_database_leaves_the_workspace_as_it_was(built):
    before = contents(built)
    with pytest.raises(KgbuildError, match="does not answer"):
        kgbuild.merge(built, f"bolt://127.0.0.1:{free_port()}")
    assert contents(built) == before


def test_real_case_reports_give_the_same_subgraphs(
    data, benchmark_pack, tmp_path, neo4j_uri, query
):
    kgbuild.build(data / "maccrobat" / "test", tmp_path / "w", benchmark_pack, neo4j=neo4j_uri)
    assert same_subgraphs(tmp_path / "w", neo4j_uri)
