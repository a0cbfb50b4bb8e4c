"""Subgraphs and `predict`, each beside its peer, and raw text to timeline."""

import random
import tempfile
from pathlib import Path

import networkx as nx
import torch
import transformers
from common import (
    DATA,
    benchmark_pack,
    built,
    command,
    median_time,
    report,
    timed,
    unlabelled,
    write_notes,
)

import kgbuild
from kgbuild.graph.merged import predicted_graphs
from kgbuild.graph.subgraphs import edge_table, subgraphs
from kgbuild.mentions.sentences import sentences_of
from kgbuild.models.gnn.hub import encoder_folder
from kgbuild.options import DEFAULT_ENCODER
from kgbuild.tables import batched
from kgbuild.temporal.pairs import candidate_pairs, positions
from kgbuild.workspace import Workspace

SAMPLE = 1000  # The peers are timed on this many pairs, and scaled to all.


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
    own = median_time(lambda: list(map(subgraphs, graphs, pairs)))
    peer = scale * median_time(lambda: ego_graphs(x[1:] for x in sample))
    report(f"{len(each_pair):,} subgraphs", peer, own)
    texts = [
        sentences_of(g.text).around(g.mentions[a].start, g.mentions[b].end) for g, _, a, b in sample
    ]
    kgbuild.link(DATA / "maccrobat" / "test", fresh := workspace.with_name("fresh"), pack)
    report("predict", scale * a_pass_for_each(texts), timed(kgbuild.predict, fresh)[1])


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
