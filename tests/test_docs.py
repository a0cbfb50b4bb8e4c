import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

import pytest
from helpers import ROOT, by_kind, note, with_links, write_jsonl
from servers import Neo4jServer
from typer.testing import CliRunner

import kgbuild
from kgbuild.cli.commands import app
from kgbuild.knowledge import downloads
from kgbuild.knowledge.pack import Pack

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "graphs" / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def shell(folder, *scripts):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(
        ["bash", "-ec", "".join(scripts)], cwd=folder, env=env, text=True
    )


def with_notes(folder):
    """The tutorial's table, and its workspace."""
    shell(folder, blocks("tutorial.md")[0].partition("kgbuild build")[0])
    kgbuild.build(folder / "notes.csv", folder / "workspace")


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "graphs", tmp_path / "graphs")
    monkeypatch.chdir(tmp_path)
    exec(*blocks("commands.md", "python"))
    output = capsys.readouterr().out
    assert "MultiDiGraph" in output and "possible" in output


def test_the_tutorial_runs(tmp_path):
    output = shell(tmp_path, *blocks("tutorial.md"), *blocks("browsing.md"))
    assert "1 definite, 0 possible, 1 no" in output
    assert "ann,definite" in (tmp_path / "cohort.csv").read_text()


@pytest.mark.parametrize(
    ("page", "block"), [("../README.md", 1), *product(["knowledge.md"], (0, 1))]
)
def test_the_commands_that_download_run_against_a_mirror(tmp_path, serve, monkeypatch, page, block):
    (served := tmp_path / "mirror").mkdir()
    graph = Path(shutil.copy(ROOT / "graphs" / "kg.csv", served))
    term = "[Term]\nid: HP:0002910\nname: Abnormal liver function tests\n"
    for name in downloads.OPEN_VOCABULARIES:
        (served / f"{name}.obo").write_text(f"format-version: 1.2\n\n{term}")
    server = serve(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    )
    monkeypatch.setenv("KGBUILD_MIRROR", f"http://127.0.0.1:{server.server_port}")
    # The sample graph stands in for PrimeKG, so its checksum must too.
    checksum = f"md5:{hashlib.md5(graph.read_bytes()).hexdigest()}"
    source = downloads.SOURCES["primekg"]._replace(checksum=checksum)
    monkeypatch.setitem(downloads.SOURCES, "primekg", source)
    (umls := tmp_path / "2024AB" / "META").mkdir(parents=True)
    (umls / "MRCONSO.RRF").write_text("C0015967|ENG|P|L|PF|S|Y|A||||MSH|PT|D1|Fever|0|N||\n")
    with_notes(tmp_path)
    monkeypatch.chdir(tmp_path)
    for line in re.split(r"&&|(?<!\\)\n", blocks(page)[block]):
        program, *arguments = shlex.split(line.replace("\\\n", ""), comments=True) or [""]
        if program == "kgbuild":
            assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert Pack(tmp_path / "pack").node_count
    assert (tmp_path / "subgraphs").exists() == ("README" in page)


def test_the_endpoint_commands_run(tmp_path, real_endpoint, pack):
    kgbuild.link(
        write_jsonl(tmp_path / "notes.jsonl", [note("{Fever} came.")]), tmp_path / "workspace"
    )
    (tmp_path / "terms.txt").write_text("fever\n")
    (tmp_path / "pack").symlink_to(pack)
    script = "".join(blocks("endpoint.md")).replace("http://127.0.0.1:18888", real_endpoint)
    output = shell(tmp_path, "make() { :; }\n", script)  # The server is running already.
    assert output.count("answered: 1") == 2 and "file triplets.jsonl, concepts 1" in output


@pytest.mark.usefixtures("neo4j_server")
def test_the_neo4j_commands_run(tmp_path, monkeypatch):
    with_notes(tmp_path)
    server = Neo4jServer(tmp_path / ".local" / "neo4j")
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    usual, _docker, bulk = blocks("neo4j.md")
    in_checkout = f'make() {{ command make -C "{ROOT}" "$@"; }}\n'
    try:
        output = shell(tmp_path, in_checkout, bulk.replace("tools/", f"{ROOT}/tools/"), usual)
    finally:
        server("stop")
    assert output.count("written: 0") == 1 and kgbuild.load_subgraphs(tmp_path / "subgraphs")


@pytest.mark.parametrize(
    ("block", "corpus", "format"),
    [(0, "annotated", "brat"), (1, "i2b2", "i2b2"), (2, "thyme", "anafora")],
)
def test_the_training_commands_run(tmp_path, block, corpus, format):
    own = {"OVERLAP": "CONTAINS"} if corpus == "thyme" else {}
    notes = with_links(lambda *link: own.get(by_kind(*link), by_kind(*link)))
    for split, some in (("train", notes[:3]), ("test", notes[3:])):
        kgbuild.link(write_jsonl(tmp_path / "n.jsonl", some), tmp_path / f"source-{split}")
        kgbuild.export(tmp_path / f"source-{split}", tmp_path / corpus / split, format)
    output = shell(tmp_path, blocks("model.md")[block])
    assert ("Given pairs", "links: predicted", "TLINK:Type:CONTAINS")[block] in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[`'?]", "", h.lower()).replace(" ", "-") for h in headings]
