import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, by_kind, with_links, write_jsonl

import kgbuild

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "graphs" / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def shell(folder, *scripts):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(
        ["bash", "-ec", "".join(scripts)], cwd=folder, env=env, text=True
    )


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
