import json
import logging
import subprocess
import threading
import time

import networkx as nx
import pytest
from faulty_endpoint import FaultyEndpoint, completion
from helpers import COMMAND, SAMPLE, contents, free_port, note, run, write_jsonl

import kgbuild
from kgbuild import KgbuildError
from kgbuild.triplets.endpoint import is_loopback
from kgbuild.workspace import Workspace

TERMS = [f"term {number}" for number in range(100)]


@pytest.fixture
def server(serve):
    return serve(FaultyEndpoint())


def linked(folder, pack, text):
    kgbuild.link(write_jsonl(folder.with_suffix(".jsonl"), [note(text)]), folder, pack)
    return folder


@pytest.fixture
def workspace(tmp_path, pack):
    text = "{metformin}; " * 4 + "{cough}; {Mrs Zed}; {edema}; {oedema}; {edemas}; {coughs}"
    return linked(tmp_path / "w", pack, text)


def test_a_real_model_gives_triplets_that_reach_the_graph(tmp_path, real_endpoint):
    kgbuild.link(SAMPLE, tmp_path / "w")
    first = kgbuild.generate(tmp_path / "w", real_endpoint, limit=3, concurrency=1)
    assert (first["answered"], first["failed"]) == (3, 0)
    assert first["triplets"]["kept"] >= 3 and first["tokens"]["completion"] > 0
    kgbuild.export(tmp_path / "w", tmp_path / "g.graphml", "graphml")
    edges = nx.read_graphml(tmp_path / "g.graphml").edges(data=True)
    origins = {(e["model"], e["prompt"]) for *_, e in edges if e["source"] == "generated"}
    assert origins == {(first["model"], first["prompt"])}
    assert kgbuild.generate(tmp_path / "w", real_endpoint, limit=0)["cached"] == 3


def test_each_concept_is_asked_once_gaps_and_frequent_first(workspace, server):
    summary = kgbuild.generate(workspace, server.url, limit=2, concurrency=1)
    assert (summary["remaining"], summary["tokens"]) == (2, {"prompt": 20, "completion": 6})
    kgbuild.generate(workspace, server.url, concurrency=1)
    assert server.asked == ["edema", "cough", "mrs zed", "metformin"]
    requests = len(server.headers)
    for spelling in ("/v1", "/v1/", "/", "/v1/chat/completions"):
        assert kgbuild.generate(workspace, server.url + spelling)["cached"] == 4
    assert len(server.headers) == requests


def test_requests_run_at_once(workspace, server):
    together = threading.Barrier(4, timeout=20)
    server.fault = lambda name: together.wait() and None
    assert kgbuild.generate(workspace, server.url, retries=0)["answered"] == 4


def test_the_cache_knows_model_prompt_and_endpoint_and_can_be_shared(tmp_path, pack, server, serve):
    (prompt := tmp_path / "mine.txt").write_text("Mine: $concept")
    changes = [{}, {"llm": "other"}, {"prompt": prompt}, {"endpoint": serve(FaultyEndpoint()).url}]
    for name, answered in (("first", 1), ("second", 0)):
        folder = linked(tmp_path / name, pack, "{cough}")
        for change in changes:
            options = {"endpoint": server.url, "cache": tmp_path / "shared", **change}
            assert kgbuild.generate(folder, **options)["answered"] == answered
    assert all(b"[cough, causes, fever]" in raw for raw in contents(tmp_path / "shared").values())


def test_a_graph_made_in_advance_serves_a_build_with_no_endpoint(tmp_path, pack, server):
    kgbuild.generate(tmp_path / "ahead", server.url, terms=["Cough", "biopsy"], knowledge=pack)
    kgbuild.export(tmp_path / "ahead", tmp_path / "graph.jsonl.gz", "triplets")
    source = write_jsonl(tmp_path / "n.jsonl", [note("{coughs}, {Biopsies}, {edema}")])
    kgbuild.build(source, tmp_path / "w", pack, triplets=tmp_path / "graph.jsonl.gz")
    status = kgbuild.status(tmp_path / "w")["generated"]
    assert status == {"done": 2, "remaining": 1, "triplets": 2, "models": ["openchat_3.5"]}


@pytest.mark.parametrize(
    "fault",
    [
        (200, [[1, 2, 3], {"message": "cough is too long"}]),
        (200, b"<html>"),
        (200, completion("")),
        (200, completion("x" * 200_001)),
        (200, b" " * 5_000_000),
        (200, {"choices": []}),
        (400, {"error": {"message": "cough is too long"}}),
        (429, {}),
        (500, {}),
    ],
    ids=lambda fault: str(fault)[:40],
)
def test_a_failure_is_never_stored(workspace, server, fault, caplog):
    caplog.set_level(logging.INFO)
    server.fault = lambda name: fault if name == "cough" else None
    summary = kgbuild.generate(workspace, server.url)
    assert (summary["answered"], summary["failed"], summary["remaining"]) == (3, 1, 1)
    assert "cough" not in caplog.text + json.dumps(summary)
    server.fault, server.asked = lambda name: None, []
    assert kgbuild.generate(workspace, server.url)["remaining"] == 0
    assert server.asked == ["cough"]


def test_no_facts_is_an_answer(workspace, server):
    server.fault = lambda name: (200, completion("NONE"))
    assert [kgbuild.generate(workspace, server.url)["answered"] for _ in range(2)] == [4, 0]


def test_it_rides_out_loading_rate_limits_and_time_outs(workspace, serve):
    port, faults = free_port(), [lambda: time.sleep(3), lambda: (429, {}), lambda: (503, {})]

    def start():
        late = FaultyEndpoint(port)
        late.loading, late.fault = 2, lambda name: faults.pop()() if faults else None
        serve(late)

    threading.Timer(1, start).start()
    summary = kgbuild.generate(workspace, f"127.0.0.1:{port}", timeout=1, concurrency=1)
    assert (summary["answered"], summary["failed"], faults) == (4, 0, [])


def test_an_outage_ends_the_run_and_the_exit_status_says_so(tmp_path, pack, server):
    (terms := tmp_path / "terms.txt").write_text("\n".join(TERMS))
    server.fault = lambda name: (503, {}) if len(server.asked) > 10 else None
    options = ["--endpoint", server.url, "--knowledge", pack, "--retries", 0, "--concurrency", 1]
    result = run("generate", "-w", tmp_path / "w", "--terms", terms, *options)
    assert result.returncode == 1 and "90 concepts remain" in result.stderr
    assert len(server.asked) < 50 and len(Workspace(tmp_path / "w").answers()) == 10


def test_after_kill_9_only_the_unanswered_are_asked(tmp_path, pack, server):
    workspace = linked(tmp_path / "w", pack, "; ".join(f"{{{term}}}" for term in TERMS))
    stalled, release = threading.Event(), threading.Event()

    def stall(name):
        if len(server.asked) > 40:
            stalled.set()
            release.wait(60)

    server.fault = stall
    arguments = ["generate", "-w", workspace, "--endpoint", server.url, "--concurrency", "1"]
    with subprocess.Popen([COMMAND, *arguments]) as process:
        reached = stalled.wait(60)
        process.kill()
    release.set()
    assert reached
    server.asked = []
    summary = kgbuild.generate(workspace, server.url)
    assert (len(server.asked), summary["cached"], summary["remaining"]) == (60, 40, 0)


def test_a_wrong_model_or_key_stops_at_once_and_lists_the_models(workspace, server):
    with pytest.raises(KgbuildError, match=r"openchat_3\.5, other"):
        kgbuild.generate(workspace, server.url, llm="openchat/openchat-3.5")
    server.fault = lambda name: (401, {})
    with pytest.raises(KgbuildError, match=r"KGBUILD_API_KEY.*openchat_3\.5, other"):
        kgbuild.generate(workspace, server.url, concurrency=1)
    assert len(server.asked) == 1


def test_a_dead_endpoint_leaves_the_workspace_as_it_was(workspace):
    before = contents(workspace)
    with pytest.raises(KgbuildError, match="does not answer"):
        kgbuild.generate(workspace, f"http://127.0.0.1:{free_port()}", wait=0)
    assert contents(workspace) == before


def test_unlinked_words_go_only_to_loopback_or_a_trusted_host(workspace):
    def planned(**options):
        plan = kgbuild.generate(workspace, "https://llm.invalid", dry_run=True, **options)
        return plan["withheld"], "zed" in json.dumps(plan).lower()

    assert planned() == (1, False)
    assert planned(trusted=True) == (0, True)
    hosts = ("localhost", "127.0.0.2", "[::1]", "localhost.invalid", "127.0.0.1.invalid")
    assert [is_loopback(f"http://{host}/v1") for host in hosts] == [True] * 3 + [False] * 2


def test_a_dry_run_prints_exactly_what_is_then_sent(workspace, server):
    options = ["-w", workspace, "--endpoint", server.url, "--llm", "other", "--concurrency", 1]
    plan = json.loads(run("generate", *options, "--dry-run").stdout)
    assert not server.headers
    run("generate", *options)
    assert plan["requests"] == server.bodies and len(server.bodies) == 4


def test_nothing_is_taken_from_the_environment_and_no_redirect_is_followed(
    workspace, server, serve, monkeypatch
):
    other = serve(FaultyEndpoint())
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, other.url)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "SECRET")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Token: SECRET\nAuthorization: SECRET\nAccept: SECRET"
    )
    monkeypatch.setenv("KGBUILD_API_KEY", "mine")
    assert kgbuild.generate(workspace, server.url, limit=1)["answered"] == 1
    server.fault, server.elsewhere = lambda name: (307, {}), f"{other.url}/v1/chat/completions"
    with pytest.raises(KgbuildError, match="redirects"):
        kgbuild.generate(workspace, server.url)
    assert all("SECRET" not in sent and "Bearer mine" in sent for sent in server.headers)
    assert not other.headers
