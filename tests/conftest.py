import os
import shutil
import threading
from pathlib import Path

import neo4j
import pytest
from helpers import ROOT, SAMPLE, write_jsonl, write_kg
from hypothesis import settings
from servers import Neo4jServer, chromium_at

import kgbuild

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """A developer's own database, endpoint and cache stay out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("KGBUILD_") and not name.startswith(("KGBUILD_TEST", "KGBUILD_ENC")):
                patch.delenv(name)
        patch.setenv("KGBUILD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("KGBUILD_TEST_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs the corpora, in ../shared/data or KGBUILD_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def benchmark_pack(data, tmp_path_factory):
    names = ("open_kb.jsonl", "mondo_references.csv", "mondo_exactmatch_umls.sssom.tsv")
    vocab = [data / "vocab" / f"{name}.gz" for name in (*names, "drugcentral_identifiers.tsv")]
    folder = tmp_path_factory.mktemp("benchmark") / "pack"
    kgbuild.index(data / "primekg" / "kg_extended.csv.gz", vocab, folder)
    return folder


@pytest.fixture(scope="session")
def real_endpoint():
    if not (url := os.environ.get("KGBUILD_TEST_ENDPOINT")):
        pytest.skip("needs a model server: `make llm`, with its address in KGBUILD_TEST_ENDPOINT")
    return url


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """A real server of the tests' own."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("needs Java and Maven, to run Neo4j")
    server = Neo4jServer(tmp_path_factory.mktemp("neo4j"))
    try:
        server("start")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KGBUILD_NEO4J_PASSWORD", (server.home / "password").read_text())
            yield server
    finally:
        server("stop")


@pytest.fixture(scope="session")
def neo4j_uri(neo4j_server):
    return neo4j_server.uri


@pytest.fixture
def cypher(neo4j_uri):
    """Runs a statement, in a database that starts empty."""
    auth = ("neo4j", os.environ["KGBUILD_NEO4J_PASSWORD"])
    with neo4j.GraphDatabase.driver(neo4j_uri, auth=auth, telemetry_disabled=True) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n")
        yield lambda text, **values: [
            tuple(row) for row in driver.execute_query(text, values).records
        ]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")) or not (driver := shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    with chromium_at(chromium, driver, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def serve():
    """Runs an HTTP server on loopback until the test ends."""
    servers = []

    def start(server):
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "workspace"
    kgbuild.build(SAMPLE, folder)
    return folder


@pytest.fixture
def built(_built, tmp_path):
    """A workspace of the sample notes, after `build`."""
    copy = shutil.copytree(_built, tmp_path / "built")
    kgbuild.predict(copy)  # The first write to a copy gives it an id of its own.
    return copy


CONCEPTS = """
C0020538 T047 hypertension|high blood pressure
C0020649 T047 hypotension
C0011854 T047 type 1 diabetes
C0011860 T047 type 2 diabetes|diabetes mellitus, type 2
C0019163 T047 hepatitis B
C0019196 T047 hepatitis C
C0019158 T047 hepatitis
C0026269 T047 mitral stenosis
C0026769 T047 multiple sclerosis|MS
C0023449 T191 acute lymphoblastic leukemia|ALL
C0022658 T047 chronic kidney disease|CKD
C0013604 T184 edema
C0018965 T184 hematuria
C0015967 T184 fever
C0010200 T184 cough
C0030193 T184 pain
C0008031 T184 chest pain
C0023895 T047 abnormality of the liver
C0011581 T048 depression
C0428870 T033 left to right shunt
C0009443 T047 common cold|cold
C0009264 T070 cold temperature|cold
C0032821 T121 potassium
C0202194 T059 potassium measurement|potassium
C0025598 T121 metformin
C0004057 T121 aspirin
C1000001 T047 first twin|gemini
C1000002 T047 second twin|gemini
"""
NODES = {
    "hypertension": (1, "5044", "disease", "hypertensive disorder", "MONDO"),
    "gene": (2, "5044", "gene/protein", "PAPPA2", "NCBI"),
    "diabetes": (3, "5148", "disease", "type 2 diabetes", "MONDO"),
    "metformin": (4, "DB00331", "drug", "Metformin", "DrugBank"),
    "aspirin": (5, "DB00945", "drug", "Aspirin", "DrugBank"),
    "fever": (6, "1945", "effect/phenotype", "Fever", "HPO"),
    "second twin": (7, "9", "disease", "second twin", "MONDO"),
    "hepatitis C": (8, "5231", "disease", "hepatitis C", "MONDO"),
}
EDGES = [
    ("indication", "metformin", "diabetes"),
    ("contraindication", "aspirin", "hypertension"),
    ("drug_protein", "metformin", "gene"),
    ("disease_phenotype_positive", "hepatitis C", "fever"),
    ("disease_phenotype_positive", "second twin", "fever"),
]


@pytest.fixture(scope="session")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    rows = [line.split(" ", 2) for line in CONCEPTS.strip().splitlines()]
    kb = [
        {"concept_id": c, "canonical_name": n.split("|")[0], "aliases": n.split("|"), "types": [t]}
        for c, t, n in rows
    ]
    references = folder / "references.csv"
    references.write_text("ontology_id,ontology,mondo_id\nC0020538,UMLS,0005044\n")
    graph = write_kg(folder / "kg.csv", [(r, NODES[x], NODES[y]) for r, x, y in EDGES])
    kgbuild.index(graph, [write_jsonl(folder / "kb.jsonl", kb), references], folder / "pack")
    return folder / "pack"
