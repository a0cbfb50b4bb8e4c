"""`generate` beside the endpoint's own best: bare requests, at several numbers in flight.

python benchmarks/throughput.py ENDPOINT [CONCEPTS]
"""

import json
import sys
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import timed

import kgbuild
from kgbuild.files import resource
from kgbuild.triplets.graph_file import read_answers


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


def main(endpoint, count="64"):
    terms = [answer.name for answer in read_answers(resource("graphs/triplets.jsonl"))]
    terms = terms[:: len(terms) // int(count)][: int(count)]
    with tempfile.TemporaryDirectory() as scratch:
        # Warms the server, and gives it the prompt's prefix, for both sides alike.
        model = kgbuild.generate(Path(scratch, "warm"), endpoint, terms=["vertigo"])["model"]
        plan = kgbuild.generate(Path(scratch, "w"), endpoint, terms=terms, llm=model, dry_run=True)
        rates = {}
        for in_flight in (4, 8, 16, 32):
            tokens, seconds = timed(bare, plan, in_flight)
            rates[in_flight] = tokens / seconds
            print(f"bare, {in_flight} in flight: {rates[in_flight]:.1f} tokens/s", flush=True)
        summary, seconds = timed(kgbuild.generate, Path(scratch, "w"), endpoint, terms=terms)
    rate = summary["tokens"]["completion"] / seconds
    print(f"generate: {rate:.1f} tokens/s, {rate / max(rates.values()):.0%} of the best")


if __name__ == "__main__":
    main(*sys.argv[1:])
