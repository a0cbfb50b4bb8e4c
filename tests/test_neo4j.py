import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import SAMPLE, contents, free_port, note, read_jsonl, write_jsonl
from servers import LosingCommits

import kgbuild
from kgbuild import KgbuildError
from kgbuild.graph import database
from kgbuild.graph.export import read_export

ODD = "co-occurs with `x`'})"


def everything(cypher, identify="elementId"):
    nodes = cypher(f"MATCH (n) RETURN {identify}(n), properties(n)")
    edges = cypher(
        f"MATCH (a)-[r]->(b) RETURN {identify.replace('labels', 'type')}(r), "
        "a.kgbuild_id, properties(r), b.kgbuild_id"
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


def test_the_three_sources_meet_on_shared_concepts(built, neo4j_uri, cypher):
    kgbuild.merge(built, neo4j_uri)
    sources = cypher("MATCH ()-[r]->() RETURN DISTINCT r.source ORDER BY r.source")
    assert sources == [("curated",), ("generated",), ("patient",)]
    assert cypher(
        """MATCH (m:Mention)-[:NAMES]->(c:Concept {name: 'amoxicillin'})
        MATCH (c)-[:SAME_AS]->()-[:INDICATION]->(disease)
        WHERE (c)-[{source: 'generated'}]-() AND (m)-[:BEFORE|OVERLAP|AFTER]-()
        RETURN c.cui, disease.name"""
    ) == [("C0002645", "pneumonia")]


def test_merging_twice_changes_nothing(built, neo4j_uri, cypher):
    kgbuild.merge(built, neo4j_uri)
    before = everything(cypher)
    again = kgbuild.merge(built, neo4j_uri)
    assert (again["written"], again["removed"]) == (0, 0)
    assert everything(cypher) == before


def test_the_database_and_the_workspace_give_the_same_subgraphs(built, neo4j_uri, cypher):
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
def test_the_export_is_read_from_the_database_and_merge_repairs_it(built, neo4j_uri, cypher, kind):
    kgbuild.merge(built, neo4j_uri)
    cypher(f"MATCH ()-[r:{kind}]->() DELETE r")
    assert not same_subgraphs(built, neo4j_uri)
    kgbuild.merge(built, neo4j_uri)
    assert same_subgraphs(built, neo4j_uri)


def test_a_changed_note_leaves_nothing_stale_and_others_nodes_alone(built, neo4j_uri, cypher):
    kgbuild.merge(built, neo4j_uri)
    cypher("CREATE (:Patient {name: 'theirs'}), (:Concept {name: 'theirs'})")
    changed = note("{Cough}, then {fever}.", note_id="sample-1", patient_id="new")
    kgbuild.link(write_jsonl(built.parent / "n.jsonl", [changed]), built)
    assert kgbuild.merge(built, neo4j_uri)["removed"] > 0
    assert cypher("MATCH (n {name: 'theirs'}) DELETE n RETURN count(*)") == [(2,)]
    updated = everything(cypher, "valueType")
    cypher("MATCH (n) DETACH DELETE n")
    kgbuild.merge(built, neo4j_uri)
    assert everything(cypher, "valueType") == updated


def test_two_writers_share_concepts_and_keep_their_own_graphs(built, pack, neo4j_uri, cypher):
    other = built.parent / "other"
    kgbuild.build(SAMPLE, other, pack)
    with ThreadPoolExecutor() as pool:
        list(pool.map(kgbuild.merge, (built, other), [neo4j_uri] * 2))
    aspirin = "MATCH (c:Concept {cui: 'C0004057'}) RETURN COUNT { (c)<-[:NAMES]-() }"
    assert cypher(aspirin) == [(2,)]
    assert cypher("MATCH (p:Patient {patient_id: 'patient-1'}) RETURN count(p)") == [(2,)]
    assert same_subgraphs(built, neo4j_uri) and same_subgraphs(other, neo4j_uri)


def test_odd_text_is_stored_whole_as_data(tmp_path, neo4j_uri, cypher):
    answer = {"format_version": 1, "concept": "", "name": "fever", "model": "m", "prompt": "p"}
    triplets = write_jsonl(tmp_path / "t.jsonl", [{**answer, "triplets": [["fever", ODD, "rash"]]}])
    source = write_jsonl(tmp_path / "n.jsonl", [note("{fever}", note_id=ODD * 500)])
    kgbuild.build(source, tmp_path / "w", neo4j=neo4j_uri, triplets=triplets)
    assert cypher("MATCH ()-[r:RELATED_TO]->() RETURN r.predicate, r.model") == [(ODD, "m")]
    assert cypher("MATCH (n:Note) RETURN n.note_id") == [(ODD * 500,)]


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
    data, benchmark_pack, tmp_path, neo4j_uri, cypher
):
    kgbuild.build(data / "maccrobat" / "test", tmp_path / "w", benchmark_pack, neo4j=neo4j_uri)
    assert same_subgraphs(tmp_path / "w", neo4j_uri)


def test_what_someone_attached_to_a_mention_survives_its_rewrite_and_removal(
    built, neo4j_uri, cypher
):
    kgbuild.merge(built, neo4j_uri)
    cypher("""MATCH (m:Mention {note_id: 'sample-1'}) WHERE m.id IN ['m0', 'm9']
        SET m.checked = true CREATE (m)-[:REVIEWED_BY]->(:Person)""")
    changed = note("{Cough}", note_id="sample-1", patient_id="patient-1")
    kgbuild.build(write_jsonl(built.parent / "n.jsonl", [changed]), built, neo4j=neo4j_uri)
    theirs = cypher(
        "MATCH (m {checked: true})-[:REVIEWED_BY]->() RETURN m.text, size(keys(m)) ORDER BY m.text"
    )
    assert theirs[0][0] == "Cough" and theirs[1] == (None, 1)
    assert same_subgraphs(built, neo4j_uri)


def test_a_copy_of_a_workspace_is_another_workspace_and_a_moved_one_is_not(
    built, neo4j_uri, cypher
):
    kgbuild.merge(built, neo4j_uri)
    moved = built.rename(built.parent / "moved")
    assert kgbuild.merge(moved, neo4j_uri)["written"] == 0
    copy = shutil.copytree(moved, built.parent / "copy")
    kgbuild.forget(copy, "patient-1")
    kgbuild.merge(copy, neo4j_uri)
    assert cypher("MATCH (p:Patient) RETURN count(p)") == [(5,)] and same_subgraphs(
        moved, neo4j_uri
    )


def test_a_graph_of_format_version_1_is_brought_up_to_date(built, neo4j_uri, cypher):
    kgbuild.merge(built, neo4j_uri)
    current = everything(cypher, "labels")
    cypher("MATCH ()-[r:DATED|SAME_CONCEPT]->() DELETE r")
    cypher("MATCH (n:Note) SET n.format_version = 1, n.digest = 'old', n.name = null")
    cypher("MATCH (n:Mention) SET n.name = null, n.negated = null, n.moment = null")
    cypher("MATCH (n) REMOVE n:Event:Time:Drug:Disorder:Term")
    kgbuild.merge(built, neo4j_uri)
    assert everything(cypher, "labels") == current


@pytest.mark.parametrize("fault", ["killed", "restarted", "twice at once"])
def test_a_disturbed_merge_completes(built, neo4j_server, cypher, fault):
    uri, notes = neo4j_server.uri, read_jsonl(SAMPLE)
    more = [
        {**row, "note_id": f"{n}-{row['note_id']}", "patient_id": str(n)}
        for n in range(12)
        for row in notes
    ]
    kgbuild.build(write_jsonl(built.parent / "n.jsonl", more), built, neo4j=uri)
    whole = everything(cypher, "valueType")
    cypher("MATCH (n) DETACH DELETE n")
    code = (
        "import kgbuild.graph.merging as m, kgbuild; m._MENTIONS_AT_ONCE = 1; "
        f"kgbuild.merge({str(built)!r}, {uri!r})"
    )
    process = subprocess.Popen([sys.executable, "-c", code])
    while cypher("MATCH (n:Note) RETURN count(n)") == [(0,)] and process.poll() is None:
        time.sleep(0.005)
    if fault == "killed":
        process.kill()
    elif fault == "restarted":
        process.send_signal(signal.SIGSTOP)
        os.kill(int((neo4j_server.home / "pid").read_text()), signal.SIGKILL)
        neo4j_server("stop")
        neo4j_server("start")
        process.send_signal(signal.SIGCONT)
    kgbuild.merge(built, uri)
    assert process.wait() == (-signal.SIGKILL if fault == "killed" else 0)
    assert everything(cypher, "valueType") == whole


def test_a_commit_whose_answer_is_lost_is_safely_repeated(
    built, neo4j_server, cypher, serve, monkeypatch
):
    kgbuild.merge(built, neo4j_server.uri)
    whole = everything(cypher, "valueType")
    cypher("MATCH (n) DETACH DELETE n")
    monkeypatch.setattr(database, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(database, "_WRITERS", 1)  # So that each transaction loses one.
    line = serve(LosingCommits(neo4j_server.port))
    kgbuild.merge(built, line.uri)
    assert line.commits > 10 and everything(cypher, "valueType") == whole
