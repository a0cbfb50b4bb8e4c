import gzip
import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import KG_HEADER, ROOT, contents, linked, write_csv, write_kg

import kgbuild
from kgbuild import KgbuildError
from kgbuild.knowledge import downloads
from kgbuild.knowledge.neighbourhoods import NEIGHBOURS, Neighbourhoods
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.linker import Linker

DRUG = (10, "DB00001", "drug", "Zetamab", "DrugBank")
GROUP = (11, "1200_1134", "disease", "grouped illness", "MONDO_grouped")
GENE = (12, "5044", "gene/protein", "PAPPA2", "NCBI")
DISEASE = (13, "5044", "disease", "some illness", "MONDO")
ORGAN = (14, "2107", "anatomy", "hepar", "UBERON")
FEVER = (15, "1945", "effect/phenotype", "Febrile state", "HPO")
EDGES = [
    ("indication", DRUG, GROUP),
    ("disease_phenotype_positive", DISEASE, FEVER),
    ("anatomy_protein_present", ORGAN, GENE),
]


def rrf(cui, name, language="ENG", status="P", source="MSH", code="D1", suppress="N"):
    return f"{cui}|{language}|{status}|L|PF|S|Y|A||||{source}|PT|{code}|{name}|0|{suppress}||\n"


def obo(term, name, *lines):
    return "\n".join(["format-version: 1.2\n\n[Term]", f"id: {term}", f"name: {name}", *lines, ""])


VOCABULARIES = {
    "scispacy": '{"concept_id": "C0015967", "canonical_name": "thing", "aliases": []}\n',
    "obo": obo("UBERON:0002107", "liver", 'synonym: "thing" EXACT []', "xref: UMLS:C0023884"),
    "doid": obo("DOID:1", "thing", "xref: UMLS_CUI:C0000002", "xref: MONDO:0005044"),
    "sssom": "# curie_map:\nsubject_id\tsubject_label\tpredicate_id\tobject_id\n"
    "MONDO:0001134\tthing\tskos:exactMatch\tUMLS:C0000003\n"
    "MONDO:0001134\tthing\tskos:broadMatch\tUMLS:C0000001\n",
    "drugcentral": 'DRUG_ID\tDRUG_NAME\tID_TYPE\tIDENTIFIER\n1\t"thing"\t"UMLSCUI"\t"C0000004"\n'
    '1\t"thing"\t"DRUGBANK_ID"\t"DB00001"\n',
    "drugbank": "DrugBank ID,Common name,Synonyms\nDB00001,Zetamab,other | thing\n",
    "mesh": "D000001\tOther\tmore|Thing\tE01.370\t\n",
    "site": "\ufeffID;Name;Synonyms\r\nLAB-7;other;thing\r\n",
    "mrconso": rrf("C0000005", "thing", source="DRUGBANK", code="DB00001"),
}


@pytest.fixture
def graph(tmp_path):
    return write_kg(tmp_path / "kg.csv", EDGES)


def build(folder, graph, *texts):
    """The files have no telling names, so only their content can say what they are."""
    paths = [folder / f"source{number}.gz" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(gzip.compress(text.encode()))
    kgbuild.index(graph, paths, folder / "pack")
    return folder / "pack"


@pytest.mark.parametrize(
    ("kind", "cui", "nodes"),
    [
        ("scispacy", "C0015967", [15]),
        ("obo", "C0023884", [14]),
        ("doid", "C0000002", [13]),
        ("sssom", "C0000003", [11]),
        ("drugcentral", "C0000004", [10]),
        ("drugbank", "DRUGBANK:DB00001", [10]),
        ("mesh", "MESH:D000001", []),
        ("site", "LAB-7", []),
        ("mrconso", "C0000005", [10]),
    ],
)
def test_each_vocabulary_is_recognised_and_mapped(tmp_path, graph, kind, cui, nodes):
    (mention,) = linked(tmp_path, build(tmp_path, graph, VOCABULARIES[kind]), "{thing}")
    assert (mention["cui"], mention["nodes"]) == (cui, nodes)


def test_a_umls_folder(tmp_path, graph):
    (meta := tmp_path / "2024AB" / "META").mkdir(parents=True)
    (meta / "MRCONSO.RRF").write_text(
        rrf("C0000001", '"quoted thing', status="S")
        + rrf("C0000001", "Proper name")
        + rrf("C0000001", "chose", language="FRE")
        + rrf("C0000001", "withdrawn", suppress="O")
    )
    (meta / "MRSTY.RRF").write_text("C0000001|T047|B2|Disease or Syndrome|AT1||\n")
    kgbuild.index(graph, meta.parent, tmp_path / "pack")
    text = "{quoted thing}, {chose}, {withdrawn}, {proper name|Medication}"
    names = [mention["concept"] for mention in linked(tmp_path, tmp_path / "pack", text)]
    assert names == ["Proper name", None, None, None]


def test_a_grouped_disease_is_reached_from_both_members(tmp_path, graph):
    references = "ontology_id,ontology,mondo_id\nC0000001,UMLS,0001200\nC0000002,UMLS,1134\n"
    pack = build(tmp_path, graph, "cui,name\nC0000001,alpha\nC0000002,omega\n", references)
    found = [(m["cui"], m["nodes"]) for m in linked(tmp_path, pack, "{alpha}, {omega}")]
    assert found == [("C0000001", [11]), ("C0000002", [11])]


def facts(pack, *names):
    linker = Linker(Pack(pack))
    knowledge = Neighbourhoods(linker.pack).of_events([x.rows for x in linker.link_strings(names)])
    name = {concept.id: concept.name for concept in knowledge.concepts}
    return [(name[fact.head], fact.relation, name[fact.tail]) for fact in knowledge.facts]


def test_a_gene_and_a_disease_with_one_id_keep_their_own_edges(tmp_path, graph):
    pack = build(tmp_path, graph)
    assert facts(pack, "some illness") == [("some illness", EDGES[1][0], "Febrile state")]
    assert facts(pack, "hepar") == [("hepar", EDGES[2][0], "PAPPA2")]


def test_mirrored_rows_are_one_edge(tmp_path):
    rows = [("disease_disease", a, b) for a, b in ((GROUP, DISEASE), (DISEASE, GROUP))]
    pack = build(tmp_path, write_kg(tmp_path / "kg.csv", [*rows, rows[0]]))
    assert facts(pack, "some illness", "grouped illness") == [
        ("grouped illness", "disease_disease", "some illness")
    ]


def test_primekg_in_its_three_forms(tmp_path, graph):
    nodes = sorted({node for _, *ends in EDGES for node in ends})
    header = ["node_index", "node_id", "node_type", "node_name", "node_source"]
    (apart := tmp_path / "apart").mkdir()
    write_csv(apart / "nodes.csv", [header, *nodes], delimiter="\t")
    edges = [[kind, kind, x[0], y[0]] for kind, x, y in EDGES]
    write_csv(apart / "edges.csv", [[*KG_HEADER[:2], "x_index", "y_index"], *edges])
    unindexed = [[kind, kind, *x[1:], *y[1:]] for kind, x, y in EDGES]
    tdc = write_csv(tmp_path / "tdc.tab", [[c for c in KG_HEADER if "index" not in c], *unindexed])
    forms = (graph, apart, apart / "edges.csv", sorted(apart.iterdir()), tdc)
    found = [facts(build(tmp_path, form), "zetamab", "hepar", "some illness") for form in forms]
    assert len(found[0]) == 3
    assert all(each == found[0] for each in found)


def test_a_neighbourhood_puts_clinical_relations_and_paths_before_hubs(tmp_path):
    def many(kind, start, count):
        return [(n, str(n), kind, f"{kind} {n}", "X") for n in range(start, start + count)]

    illnesses = many("disease", 100, 30)
    edges = [("drug_drug", DRUG, other) for other in many("drug", 200, 500)]
    edges += [("indication", DRUG, illness) for illness in illnesses]
    edges += [("disease_protein", ill, g) for ill in illnesses[1:] for g in many("gene", 900, 3)]
    edges += [("disease_phenotype_positive", illnesses[0], FEVER)]
    pack = build(tmp_path, write_kg(tmp_path / "kg.csv", edges))
    alone = facts(pack, "zetamab")
    assert [relation for _, relation, _ in alone] == ["indication"] * 3 + ["drug_drug"]
    bridge = ("Zetamab", "indication", "disease 100")
    assert len(alone) <= NEIGHBOURS and bridge not in alone
    assert bridge in facts(pack, "zetamab", "febrile state")
    assert facts(build(tmp_path, write_kg(tmp_path / "kg.csv", edges[::-1])), "zetamab") == alone


@pytest.mark.parametrize("kind", ["scispacy", "obo", "drugcentral", "mrconso", "kg", "gzip"])
def test_a_truncated_source_is_refused_by_name_and_the_old_pack_stays(tmp_path, graph, kind):
    pack = build(tmp_path, graph)
    whole = {**VOCABULARIES, "kg": graph.read_text(), "gzip": graph.read_text()}[kind].encode()
    cut = tmp_path / ("cut.gz" if kind == "gzip" else "cut")
    cut.write_bytes(
        (gzip.compress(whole) if kind == "gzip" else whole)[: -24 - 6 * (kind == "obo")]
    )
    before = contents(tmp_path)
    with pytest.raises(KgbuildError, match="cut"):
        kgbuild.index(*((cut, []) if kind in ("kg", "gzip") else (graph, cut)), pack)
    assert contents(tmp_path) == before


def test_a_wrong_file_leaves_no_pack(tmp_path, graph):
    with pytest.raises(KgbuildError, match=r"kg\.csv: not a vocabulary"):
        kgbuild.index(graph, graph, tmp_path / "pack")
    with pytest.raises(KgbuildError, match=r"terms\.csv: not a PrimeKG file"):
        kgbuild.index(ROOT / "graphs" / "terms.csv", [], tmp_path / "pack")
    assert list(tmp_path.iterdir()) == [graph]


def test_a_folder_with_other_files_is_never_replaced(tmp_path, graph):
    (build(tmp_path, graph) / "mine.txt").write_text("keep")
    for folder in (tmp_path / "pack", tmp_path):
        with pytest.raises(KgbuildError, match="new or empty folder"):
            kgbuild.index(graph, [], folder)


@pytest.fixture
def mirror(tmp_path, graph, serve, monkeypatch):
    monkeypatch.setenv("KGBUILD_CACHE", str(tmp_path / "cache"))
    for name in downloads.OPEN_VOCABULARIES:
        (tmp_path / f"{name}.obo").write_text(VOCABULARIES["obo"])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    return f"http://127.0.0.1:{serve(ThreadingHTTPServer(('127.0.0.1', 0), handler)).server_port}"


def test_fetch_goes_from_nothing_to_a_pack(tmp_path, graph, mirror, monkeypatch):
    checksum = f"md5:{hashlib.md5(graph.read_bytes()).hexdigest()}"
    source = downloads.SOURCES["primekg"]._replace(checksum=checksum)
    monkeypatch.setitem(downloads.SOURCES, "primekg", source)
    kgbuild.fetch("pack", tmp_path / "pack", mirror)
    assert linked(tmp_path, tmp_path / "pack", "{liver}")[0]["nodes"] == [14]


def test_each_mirror_gives_its_own_file(tmp_path, mirror):
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer" / "hp.obo").write_text(VOCABULARIES["doid"])
    fetched = [kgbuild.fetch("hp", mirror=url)["path"] for url in (mirror, f"{mirror}/newer")]
    assert [Path(path).read_text() for path in fetched] == [
        VOCABULARIES[k] for k in ("obo", "doid")
    ]


def test_fetch_keeps_nothing_that_is_wrong_or_missing(tmp_path, mirror):
    with pytest.raises(KgbuildError, match=r"kg\.csv.*MD5"):
        kgbuild.fetch("primekg", tmp_path / "out", mirror)
    with pytest.raises(KgbuildError, match="HTTP 404"):
        kgbuild.fetch("scispacy-umls", tmp_path / "out", mirror)
    assert not contents(tmp_path / "out")
