"""Runs that are killed, and runs on a cluster, must end as an undisturbed one does."""

import os
import secrets
import signal
import subprocess
import time

import psutil
import pytest
from helpers import COMMAND, SAMPLE, exported, free_port, read_jsonl, write_jsonl

import kgbuild
from kgbuild import models, workers
from kgbuild.workspace import Workspace

COUNT = 120


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("faults"), [row["text"] for row in read_jsonl(SAMPLE)]
    notes = write_jsonl(
        folder / "n.jsonl", [{"text": f"{texts[n % 4]} Seen {n} days later."} for n in range(COUNT)]
    )
    kgbuild.build(notes, folder / "w")
    return notes, exported(folder / "w")


def wait_for(workspace, table, process):
    while len(list(workspace.glob(f"tables/{table}-*"))) < 5:
        assert process.poll() is None
        time.sleep(0.002)


@pytest.mark.parametrize(
    ("table", "how"),
    [("notes", signal.SIGKILL), ("predictions", signal.SIGKILL), ("predictions", signal.SIGINT)],
)
def test_a_stopped_build_keeps_what_it_finished(undisturbed, tmp_path, table, how):
    (notes, expected), workspace = undisturbed, tmp_path / "w"
    process = subprocess.Popen(
        [COMMAND, "build", notes, "-w", workspace],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(workspace, table, process)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1] and process.returncode
    status = kgbuild.status(workspace)
    done = status["notes"], status["predictions"]["done"]
    assert 4 <= done[table == "predictions"] < COUNT
    rerun = kgbuild.build(notes, workspace)
    assert (rerun["link"]["unchanged"], rerun["predict"]["unchanged"]) == done
    assert exported(workspace) == expected
    assert len(list(workspace.rglob("*.parquet"))) == 3 * len(Workspace(workspace).shards()) + 1


def test_a_change_of_pack_that_is_stopped_is_finished_by_the_next_link(built, pack, monkeypatch):
    commit = Workspace.commit

    def commit_and_stop(workspace):
        commit(workspace)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, "commit", commit_and_stop)
        kgbuild.link(None, built, pack)
    assert kgbuild.status(built)["pack"]["state"] == "changed: run link"
    other = write_jsonl(built.parent / "n.jsonl", [{"text": "", "mentions": []}])
    assert 1 < kgbuild.link(other, built)["linked"] < 5
    assert (
        kgbuild.link(None, built)["linked"] == 0
        and kgbuild.status(built)["pack"]["state"] == "current"
    )


def test_two_processes_give_the_result_of_one(undisturbed, tmp_path, monkeypatch):
    notes, expected = undisturbed
    monkeypatch.setattr(workers, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(models, "load", None)  # So the work cannot be done in this process.
    kgbuild.build(notes, tmp_path / "w")
    assert exported(tmp_path / "w") == expected


def kill_tree(process):
    for each in (*psutil.Process(process.pid).children(recursive=True), process):
        each.kill()
    process.wait()


def test_a_ray_cluster_that_loses_a_node_gives_the_local_result(
    undisturbed, tmp_path, tmp_path_factory
):
    (notes, expected), workspace, port = undisturbed, tmp_path / "w", free_port()
    env = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0"}
    env |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    start = [
        COMMAND.removesuffix("kgbuild") + "ray",
        "start",
        "--block",
        "--num-cpus=1",
        "--object-store-memory=100000000",
        "--disable-usage-stats",
    ]
    # Ray would replace 127.0.0.1 by the machine's own address.
    head = f"127.0.0.2:{port}"
    roles = (
        ["--node-ip-address=127.0.0.2", "--head", f"--port={port}", "--include-dashboard=false"],
        ["--node-ip-address=127.0.0.3", f"--address={head}"],
    )
    nodes = []
    try:
        for role in roles:
            nodes.append(
                subprocess.Popen(
                    [*start, *role],
                    env={**env, "PYTHONUNBUFFERED": "1"},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
            )
            assert any("runtime started" in line for line in nodes[-1].stdout)
        build = subprocess.Popen([COMMAND, "build", notes, "-w", workspace, "--ray", head], env=env)
        wait_for(workspace, "predictions", build)
        workers = [
            own
            for own in psutil.Process(nodes[1].pid).children(recursive=True)
            if own.name().startswith("ray::")
        ]
        assert any("libtorch" in each.path for own in workers for each in own.memory_maps())
        kill_tree(nodes.pop())
        assert build.wait(300) == 0
    finally:
        for node in nodes:
            kill_tree(node)
    assert exported(workspace) == expected
