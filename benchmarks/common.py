"""What the benchmarks share: the corpora, the benchmark pack, and clocks."""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("KGBUILD_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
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


def command(*arguments):
    """Seconds and peak gigabytes of one kgbuild command, start-up included."""
    start = time.perf_counter()
    program = Path(sys.executable).with_name("kgbuild")
    process = subprocess.Popen([program, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"kgbuild {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6
