import networkx as nx
import pytest
from helpers import exported, note, read_jsonl, write_jsonl
from torch_geometric.loader import DataLoader

import kgbuild
from kgbuild.options import MAX_EDGES


def networks(workspace, **options):
    kgbuild.export(workspace, workspace.parent / "export", **options)
    dataset = kgbuild.load_subgraphs(workspace.parent / "export")
    return dataset, [dataset.networkx(index) for index in range(len(dataset))]


def test_an_export_is_a_pyg_dataset_and_networkx_graphs(built):
    dataset, graphs = networks(built)
    assert len(dataset) > sum(2 * len(n["mentions"]) for n in exported(built).values())
    for data, graph in zip(dataset, graphs, strict=True):
        assert data.validate()
        assert (data.num_nodes, data.num_edges) == (len(graph), graph.number_of_edges())
        assert data.names[0] == graph.nodes[graph.graph["source"]]["name"]
    batch = next(iter(DataLoader(dataset, batch_size=8, shuffle=True)))
    assert batch.num_graphs == 8 and batch.y.tolist() == [-1] * 8
    assert any(len(set(data.edge_source.tolist())) == 3 for data in dataset)


def test_a_pair_lacks_its_own_draft_edge(built):
    for graph in networks(built)[1]:
        a, b = graph.graph["source"], graph.graph["target"]
        own = graph.subgraph([a, b]).edges(data="stage")
        assert "draft" not in [stage for *_, stage in own]
        assert any(edge.get("stage") == "draft" for *_, edge in graph.edges(data=True))


@pytest.mark.parametrize("cap", [1, 10, MAX_EDGES])
def test_subgraphs_are_capped(built, cap):
    assert 0 < max(g.number_of_edges() for g in networks(built, max_edges=cap)[1]) <= cap


def test_the_path_between_two_concepts_is_kept_first(tmp_path):
    source = write_jsonl(tmp_path / "n.jsonl", [note("{Cough}, then {azithromycin}.")])
    kgbuild.link(source, tmp_path / "w")
    (graph,) = networks(tmp_path / "w", max_edges=6)[1]
    path = nx.shortest_path(graph.to_undirected(), graph.graph["source"], graph.graph["target"])
    assert [graph.nodes[node]["name"] for node in path[1:-1]] == [
        "Cough",
        "pneumonia",
        "Azithromycin",
    ]


def test_classify_agrees_with_predict(tmp_path, built):
    pairs = [{"source": "m0", "target": "m14"}, {"source": "m5", "target": "m2"}]
    notes = [{**row, "pairs": pairs} for row in exported(built).values() if row["mentions"][14:]]
    kgbuild.build(write_jsonl(tmp_path / "n.jsonl", notes), tmp_path / "w")
    kgbuild.export(tmp_path / "w", tmp_path / "export")
    expected = [
        {"note_id": row["note_id"], "patient_id": row["patient_id"], **pair}
        for row in exported(tmp_path / "w").values()
        for pair in row["pairs"]
    ]
    (tmp_path / "w").rename(tmp_path / "gone")
    kgbuild.classify(tmp_path / "export", tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl") == expected and len(expected) == 4


def test_graphml_holds_the_three_sources_and_keeps_markup_as_text(tmp_path):
    odd = note('{<b>&"x\x01</b>} before {fever} and {amoxicillin}', note_id="</node>")
    kgbuild.build(write_jsonl(tmp_path / "n.jsonl", [odd]), tmp_path / "w")
    kgbuild.export(tmp_path / "w", tmp_path / "g.graphml", "graphml")
    graph = nx.read_graphml(tmp_path / "g.graphml")
    assert '<b>&"x\ufffd</b>' in dict(graph.nodes(data="name")).values()
    assert {source for *_, source in graph.edges(data="source")} == {
        "curated",
        "generated",
        "patient",
    }
