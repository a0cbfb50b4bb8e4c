"""Subgraphs, `predict`, the load into Neo4j and raw text to timeline, each beside its peer."""

import os
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import neo4j
import networkx as nx
import torch
import transformers
from common import (
    DATA,
    benchmark_pack,
    built,
    command,
    neo4j_server,
    timed,
    unlabelled,
    write_notes,
)

import kgbuild
from kgbuild.graph import rows
from kgbuild.graph.merged import predicted_graphs
from kgbuild.graph.subgraphs import edge_table, subgraphs
from kgbuild.knowledge.neighbourhoods import Neighbourhoods
from kgbuild.knowledge.pack import Pack
from kgbuild.mentions.sentences import sentences_of
from kgbuild.models.gnn.hub import encoder_folder
from kgbuild.options import DEFAULT_ENCODER
from kgbuild.tables import batched
from kgbuild.temporal.pairs import candidate_pairs, positions
from kgbuild.workspace import Workspace

SAMPLE = 1000  # The peers are timed on this many pairs, and scaled to all.


def report(name, peer, own):
    print(f"{name}: peer {peer:.2f} s, kgbuild {own:.2f} s, {peer / own:.1f}x", flush=True)


def ego_graphs(sample):
    """Two steps from a mention reach its concepts' neighbours, as a subgraph does."""
    for network, a, b in sample:
        nodes = {*nx.ego_graph(network, a, 2), *nx.ego_graph(network, b, 2)}
        network.subgraph(nodes).copy()


def a_pass_for_each(texts):
    folder = encoder_folder(DEFAULT_ENCODER)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    encoder = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)

    @torch.inference_mode()
    def run():
        for batch in batched(sorted(texts, key=len), 32):
            encoder(
                **tokenizer(
                    batch, padding=True, truncation=True, max_length=256, return_tensors="pt"
                )
            )

    return timed(run)[1]


def pairs_and_predict(workspace, pack):
    graphs = [each.graph for each in predicted_graphs(Workspace(workspace))]
    pairs, each_pair = [candidate_pairs(graph) for graph in graphs], []
    for graph, own in zip(graphs, pairs, strict=True):
        network, place = nx.MultiGraph(), positions(graph.mentions)
        network.add_edges_from((*edge[:2], edge._asdict()) for edge in edge_table(graph))
        each_pair += [(graph, network, place[a], place[b]) for a, b in own]
    sample, scale = random.Random(0).sample(each_pair, SAMPLE), len(each_pair) / SAMPLE
    own = timed(lambda: list(map(subgraphs, graphs, pairs)))[1]
    report(
        f"{len(each_pair):,} subgraphs", scale * timed(ego_graphs, [x[1:] for x in sample])[1], own
    )
    texts = [
        sentences_of(g.text).around(g.mentions[a].start, g.mentions[b].end) for g, _, a, b in sample
    ]
    kgbuild.link(DATA / "maccrobat" / "test", fresh := workspace.with_name("fresh"), pack)
    report("predict", scale * a_pass_for_each(texts), timed(kgbuild.predict, fresh)[1])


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


def loads(workspace, pack, uri):
    auth = "neo4j", os.environ["KGBUILD_NEO4J_PASSWORD"]
    with (
        neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver,
        driver.session() as session,
    ):

        def on_empty(load, *arguments):
            for pattern in ("()-[x]->()", "(x)"):
                session.run(
                    f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS OF 20000 ROWS"
                ).consume()
            return timed(load, *arguments)[1]

        # The first turn also warms the server.
        for part, primekg in (("used", None), ("used", None), ("all", Neighbourhoods(Pack(pack)))):
            own = on_empty(kgbuild.merge, workspace, uri, part)
            report(
                f"Neo4j, with {part} of PrimeKG",
                on_empty(plain_load, driver, workspace, primekg),
                own,
            )


def raw_text(folder, pack):
    cases = unlabelled(3000)
    notes = write_notes(folder / "raw.jsonl", cases)
    words = sum(len(case["text"].split()) for case in cases)
    seconds = command("build", notes, "-w", folder / "raw", "--knowledge", pack)[0]
    print(f"Raw text to timeline, as a command: {words:,} words, {words / seconds:,.0f} a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack = benchmark_pack(scratch)
        pairs_and_predict(built("maccrobat", "test", pack), pack)
        raw_text(Path(scratch), pack)
        with neo4j_server(scratch) as uri:
            loads(built("maccrobat", "train", pack), pack, uri)
