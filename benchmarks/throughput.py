"""`generate` beside the endpoint's own best: bare requests, at several numbers in flight.

python benchmarks/throughput.py ENDPOINT [8,16,32] [CONCEPTS]
"""

import json
import sys
import tempfile
import urllib.request
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from common import timed

import kgbuild
from kgbuild.files import resource
from kgbuild.triplets.graph_file import read_answers

TURNS = 3


def post(url, body):
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request) as response:
        return json.load(response)["usage"]["completion_tokens"]


def bare(plan, in_flight):
    with ThreadPoolExecutor(in_flight) as pool:
        return sum(pool.map(lambda body: post(plan["url"], body), plan["requests"]))


def main(endpoint, levels="8,16,32", count="32"):
    terms = [answer.name for answer in read_answers(resource("graphs/triplets.jsonl"))]
    terms = terms[:: len(terms) // int(count)][: int(count)]
    with tempfile.TemporaryDirectory() as scratch:
        # Warms the server, and gives it the prompt's prefix, for both sides alike.
        model = kgbuild.generate(Path(scratch, "warm"), endpoint, terms=["vertigo"])["model"]
        plan = kgbuild.generate(Path(scratch, "w"), endpoint, terms=terms, llm=model, dry_run=True)
        rates = defaultdict(list)
        # In turns, since a server's speed drifts from run to run.
        for turn in range(TURNS):
            for in_flight in map(int, levels.split(",")):
                tokens, seconds = timed(bare, plan, in_flight)
                rates[f"bare, {in_flight} in flight"].append(tokens / seconds)
                fresh, options = Path(scratch, f"{turn}-{in_flight}"), {"concurrency": in_flight}
                summary, seconds = timed(kgbuild.generate, fresh, endpoint, terms=terms, **options)
                rate = summary["tokens"]["completion"] / seconds
                rates[f"generate, {in_flight} in flight"].append(rate)
    best = max(median(values) for name, values in rates.items() if name.startswith("bare"))
    for name, values in rates.items():
        runs = ", ".join(f"{value:.1f}" for value in values)
        print(
            f"{name}: {runs} tokens/s; the median is {median(values) / best:.0%} of the best bare"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
