import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SAMPLE, contents, exported, free_port, note, run, write_jsonl

import kgbuild
from kgbuild.cli.commands import app


def test_the_demo_prints_a_timeline(tmp_path):
    result = run("demo", cwd=tmp_path)
    timeline = result.stdout.partition("predicted timeline")[2]
    assert result.returncode == 0 and not list(tmp_path.iterdir())
    assert Path(result.stdout.split()[-1]).read_text().count("patient-") == 3
    assert (
        0
        < timeline.index("amoxicillin")
        < timeline.index("skin rash")
        < timeline.index("follow-up")
    )


def test_every_command_is_a_function():
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert commands == set(kgbuild.__all__) - {"KgbuildError", "NotesSetAside", "load_subgraphs"}
    assert all(callable(getattr(kgbuild, name)) for name in commands)


def test_help_loads_no_heavy_library():
    code = "import sys, kgbuild.cli; print({'numpy', 'pyarrow', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_build_loads_no_library_that_it_does_not_use(tmp_path):
    source = write_jsonl(tmp_path / "n.jsonl", [{"text": "No mitral stenosis (MS) or MS."}])
    logged = run("build", source, "-w", tmp_path / "w", env={**os.environ, "PYTHONVERBOSE": "1"})
    loaded = set(re.findall(r"^import '(\w+)'", logged.stderr, re.M))
    assert logged.returncode == 0 and {"medspacy", "torch"} <= loaded
    assert loaded.isdisjoint(("transformers", "sklearn", "scipy", "pandas"))


def test_results_go_to_standard_output_and_no_note_to_the_log(tmp_path):
    result = run("build", SAMPLE, "-w", tmp_path / "w", "--json")
    assert json.loads(result.stdout)["predict"] == {"predicted": 4, "unchanged": 0}
    assert "starter pack" in result.stderr and "amoxicillin" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link missing.jsonl -w built", "missing.jsonl: no such file"),
        ("link bad.jsonl -w built", "bad.jsonl, line 1"),
        ("link -w built --knowledge nowhere", "kgbuild index"),
        ("export -w new -o out", "kgbuild link"),
        ("export -w built -o out --format xlsx", "pyg, graphml, turtle"),
        ("export -w built -o bad.jsonl/out --format jsonl", "bad.jsonl"),
        ("predict -w built --model nowhere", "no model at"),
        ("classify built -o out", "no export at built"),
        ("query metotrexat fever -w built", "not in the pack"),
        ("explain sample-1 m0 m99 -w built", "not two of its mentions"),
        ("forget nobody -w built", "no patient 'nobody'"),
        ("view -w built -o built", "not part of a kgbuild"),
        ("build -w built --ray 127.0.0.1:PORT", "No Ray cluster answers"),
        ("evaluate -w built", "gold links"),
        ("index --vocab missing.obo -o out", "missing.obo: no such file"),
        ("generate -w built --wait 0 --endpoint 127.0.0.1:PORT", "does not answer"),
        ("generate -w built --endpoint ftp://user:pw@127.0.0.1:PORT", "must be an address"),
        ("merge -w built --neo4j bolt://127.0.0.1:PORT", "does not answer"),
        ("merge -w built --neo4j http://127.0.0.1:PORT", "must be an address"),
    ],
)
def test_a_mistake_gives_one_message_and_harms_nothing(built, arguments, message):
    (built.parent / "bad.jsonl").write_text("{")
    before = contents(built.parent)
    result = run(*arguments.replace("PORT", str(free_port())).split(), cwd=built.parent)
    assert result.returncode == 1 and not result.stdout
    (line,) = result.stderr.splitlines()
    assert message in line
    assert contents(built.parent) == before


@pytest.mark.parametrize("linker", ["kgbuild", "scispacy"])
def test_the_link_command_runs_scispacy_without_torch(tmp_path, pack, linker):
    source = write_jsonl(
        tmp_path / "n.jsonl", [note("Mitral stenosis (MS) was found. {MS} stayed.")]
    )
    run("link", source, "-w", tmp_path / "w", "--knowledge", pack, "--linker", linker)
    assert exported(tmp_path / "w")["n-1"]["mentions"][0]["concept"] == "mitral stenosis"
