"""Loading Neo4j, beside plain UNWIND and MERGE.

python benchmarks/loads.py [PACK]    (a pack, such as full_size.py's, gets a first load of it all)
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import neo4j
from common import DATA, NEO4J, benchmark_pack, neo4j_server, report, timed

import kgbuild
from kgbuild.graph import database, rows
from kgbuild.graph.merged import predicted_graphs
from kgbuild.knowledge.neighbourhoods import Neighbourhoods
from kgbuild.knowledge.pack import Pack
from kgbuild.tables import batched
from kgbuild.workspace import Workspace


def plain_load(driver, workspace, primekg):
    """The same nodes and edges, by UNWIND and MERGE in batches of 1,000, with the same indexes."""
    nodes, edges = defaultdict(dict), defaultdict(dict)
    concepts = [*primekg.all_nodes()] if primekg else []
    facts = [*primekg.all_facts()] if primekg else []
    for each in predicted_graphs(Workspace(workspace)):
        row = rows.note_row("plain", each)
        concepts += each.graph.knowledge.concepts
        facts += each.graph.knowledge.facts
        patient, note = row["patient"]["kgbuild_id"], row["note"]["kgbuild_id"]
        nodes["Patient"][patient], nodes["Note"][note] = row["patient"], row["note"]
        edges["Patient", "HAS_NOTE", "Note"][note] = patient, note, {}
        keys = [mention["fields"]["kgbuild_id"] for mention in row["mentions"]]
        for key, mention in zip(keys, row["mentions"], strict=True):
            nodes["Mention"][key] = mention["fields"]
            edges["Note", "HAS_MENTION", "Mention"][key] = note, key, {}
            edges["Mention", "NAMES", "Concept"].update(
                {(key, c): (key, c, {}) for c in mention["anchors"]}
            )
        for a, b, kind, fields in row["links"]:
            edges["Mention", kind, "Mention"][keys[a], keys[b]] = keys[a], keys[b], fields
    nodes["Concept"] = {concept.id: rows.concept_row("plain", concept) for concept in concepts}
    for fact in facts:
        edges["Concept", rows.fact_type(fact), "Concept"][fact] = (
            fact.head,
            fact.tail,
            {
                "id": rows.fact_id(fact),
                "workspace": "plain",
                "relation": fact.relation,
                **dict(zip(fact._fields[3:], fact[3:], strict=True)),
            },
        )
    for label, own in nodes.items():
        for batch in batched(own.values(), 1000):
            driver.execute_query(
                f"UNWIND $rows AS r MERGE (n:{label} {{kgbuild_id: r.kgbuild_id}}) SET n += r",
                rows=batch,
            )
    for (head, kind, tail), own in edges.items():
        # Two concepts can have several edges of one type, from two predicates or two workspaces.
        key = " {id: r[2].id, workspace: 'plain'}" if head == "Concept" else ""
        ends = f"MATCH (a:{head} {{kgbuild_id: r[0]}}), (b:{tail} {{kgbuild_id: r[1]}})"
        for batch in batched(own.values(), 1000):
            driver.execute_query(
                f"UNWIND $rows AS r {ends} MERGE (a)-[e:{kind}{key}]->(b) SET e += r[2]", rows=batch
            )


@contextmanager
def served(folder):
    with neo4j_server(folder) as uri:
        auth = "neo4j", os.environ["KGBUILD_NEO4J_PASSWORD"]
        with neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver:
            yield uri, driver


def warm_loads(folder, workspace, pack):
    with served(folder) as (uri, driver), driver.session() as session:

        def on_empty(load, *arguments):
            for pattern in ("()-[x]->()", "(x)"):
                session.run(
                    f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS OF 20000 ROWS"
                ).consume()
            return timed(load, *arguments)[1]

        for name, part, primekg in (
            ("Warming the server", "used", None),
            ("The notes and their neighbourhoods", "used", None),
            ("With all of the pack", "all", Neighbourhoods(Pack(pack))),
        ):
            own = on_empty(kgbuild.merge, workspace, uri, part)
            report(name, on_empty(plain_load, driver, workspace, primekg), own)


def first_loads(folder, workspace, pack):
    """Each into a new server, whose start is not counted. All must end with as many edges."""
    edges = set()

    def in_new_server(name, load):
        with served(folder / name) as (uri, driver):
            seconds = timed(load, uri, driver)[1]
            seconds += timed(driver.execute_query, "CALL db.awaitIndexes(3600)")[1]
            edges.add(driver.execute_query("MATCH ()-[e]->() RETURN count(e)").records[0][0])
        print(f"  {name}: {seconds:.1f} s, {max(edges):,} edges", flush=True)
        return seconds

    def merge(uri, _driver):
        kgbuild.merge(workspace, uri, "all")

    def plain(uri, driver):
        with database.connect(uri, "plain") as opened:
            opened.create_schema()
        plain_load(driver, workspace, Neighbourhoods(Pack(pack)))

    env = {**os.environ, "NEO4J_DIR": str(folder / "imported" / "neo4j")}
    importer = [NEO4J, "import", folder / "bulk"]
    offline = (
        timed(kgbuild.export, workspace, folder / "bulk", "neo4j-import")[1],
        timed(subprocess.run, importer, env=env, check=True, stdout=subprocess.DEVNULL)[1],
        in_new_server("imported", merge),
    )
    print("  Export {:.1f} s, import {:.1f} s, then merge {:.1f} s".format(*offline), flush=True)
    online, peer = in_new_server("merged", merge), in_new_server("plain", plain)
    report("A first load, by merge", peer, online)
    report("A first load, by the offline importer", peer, sum(offline))
    if len(edges) > 1:
        sys.exit(f"The loads differ: {edges} edges")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        pack = Path(sys.argv[1]) if sys.argv[1:] else benchmark_pack(scratch)
        kgbuild.build(DATA / "maccrobat" / "train", scratch / "workspace", pack)
        if not sys.argv[1:]:
            warm_loads(scratch / "warm", scratch / "workspace", pack)
        first_loads(scratch, scratch / "workspace", pack)
