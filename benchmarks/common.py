"""What the benchmarks share: the corpora, the benchmark pack, and clocks."""

import gzip
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import kgbuild
from kgbuild.models.evaluation import MEASURES, stacked
from kgbuild.temporal.scores import headline

DATA = Path(os.environ.get("KGBUILD_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
RUNS = 3
NEO4J = Path(__file__).parents[1] / "tools" / "neo4j" / "server.sh"
PRIMEKG = DATA / "primekg" / "kg_extended.csv.gz"
VOCABULARIES = [
    DATA / "vocab" / f"{name}.gz"
    for name in (
        "open_kb.jsonl",
        "mondo_references.csv",
        "mondo_exactmatch_umls.sssom.tsv",
        "drugcentral_identifiers.tsv",
    )
]


def timed(function, *arguments, **options):
    """The result, and the seconds taken."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def median_time(function):
    return statistics.median(timed(function)[1] for _ in range(RUNS))


def _memory(process):
    """Of it and its workers. A page that they share counts once."""
    with suppress(psutil.Error):
        return sum(each.memory_full_info().pss for each in (process, *process.children(True)))
    return 0


def command(*arguments, memory=False):
    """Seconds of one kgbuild command, start-up included, and if asked its peak gigabytes."""
    start, peak = time.perf_counter(), 0
    program = Path(sys.executable).with_name("kgbuild")
    process = psutil.Popen([program, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while memory and process.poll() is None:
        peak = max(peak, _memory(process))
        time.sleep(min(0.5, (time.perf_counter() - start) / 50))  # Looking is not free.
    if process.wait():
        sys.exit(f"kgbuild {arguments[0]} failed")
    return time.perf_counter() - start, peak / 1e9


def report(name, peer, own):
    print(f"{name}: peer {peer:.2f} s, kgbuild {own:.2f} s, {peer / own:.1f}x", flush=True)


def show_counts(name, counts):
    """The three measures, from each note's counts."""
    scores = (f"{k} {headline(own.sum(0), MEASURES[k]):.1f}" for k, own in stacked(counts).items())
    print(name, *scores, flush=True)


def benchmark_pack(folder):
    kgbuild.index(PRIMEKG, VOCABULARIES, Path(folder, "pack"))
    return Path(folder, "pack")


def built(corpus, split, pack):
    """A workspace beside the pack, with the starter triplets."""
    workspace = pack.with_name(f"{corpus}-{split}")
    kgbuild.build(DATA / corpus / split, workspace, pack)
    return workspace


def unlabelled(count, shuffled=False):
    with gzip.open(DATA / "e3c" / "unlabelled.jsonl.gz", "rt") as stream:
        cases = [json.loads(line) for line in stream]
    if shuffled:  # The later cases are shorter.
        random.Random(0).shuffle(cases)
    # There are 7,931, so a larger count uses some twice, under new ids.
    return [{"note_id": f"case-{n}", "text": cases[n % len(cases)]["text"]} for n in range(count)]


def write_notes(path, notes):
    path.write_text("".join(json.dumps(note) + "\n" for note in notes))
    return path


@contextmanager
def neo4j_server(folder):
    """A server of the benchmark's own, on free ports. Gives its address."""
    with socket.socket() as bolt, socket.socket() as http:
        for each in (bolt, http):
            each.bind(("127.0.0.1", 0))
        port, http_port = (str(each.getsockname()[1]) for each in (bolt, http))
    home = Path(folder, "neo4j")
    env = {**os.environ, "NEO4J_DIR": str(home), "NEO4J_PORT": port, "NEO4J_HTTP_PORT": http_port}
    try:
        subprocess.run([NEO4J, "start"], env=env, check=True, stdout=subprocess.DEVNULL)
        os.environ["KGBUILD_NEO4J_PASSWORD"] = (home / "password").read_text()
        yield f"bolt://127.0.0.1:{port}"
    finally:
        subprocess.run([NEO4J, "stop"], env=env, check=True)
