"""Asking an endpoint about many concepts at once, and never twice."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

from kgbuild import progress
from kgbuild.options import EndpointOptions
from kgbuild.records import Reply
from kgbuild.triplets.cache import ReplyCache
from kgbuild.triplets.endpoint import Endpoint, NoReply, base_url, is_loopback
from kgbuild.triplets.prompt import Prompt

# This many failures in a row, each after its retries, mean that the server has gone.
OUTAGE = 24
log = logging.getLogger(__name__)


class Asker:
    """Set `model` to what the endpoint served last time, and a full cache needs no request."""

    def __init__(self, url: str, options: EndpointOptions, replies: Path) -> None:
        self.url = base_url(url)
        self.prompt = Prompt.load(options.prompt)
        self.model = options.llm or ""
        self.may_see_notes = options.trusted or is_loopback(self.url)
        self.spent: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self._options = options
        self._cache = ReplyCache(Path(options.cache or replies), self.url)

    def request(self, name: str) -> dict[str, Any]:
        settings = {"max_tokens": self.prompt.max_tokens, "temperature": 0}
        return {"model": self.model, "messages": self.prompt.messages(name), **settings}

    def cached(self, name: str) -> Reply | None:
        return self._cache.get(self.request(name))

    def due(self, names: Sequence[str]) -> list[str]:
        """Those that this run would send. Names that make the same request count once."""
        distinct = {str(self.request(name)): name for name in names}
        return [name for name in distinct.values() if not self.cached(name)][: self._options.limit]

    def ask(self, names: Sequence[str]) -> None:
        """Fills the cache. When it is full already, the endpoint is not touched."""
        if not self.due(names):
            return
        with closing(Endpoint(self.url, self._options)) as endpoint:
            self.model = endpoint.choose_model()
            due = self.due(names)
            log.info("Asking %s at %s about %d concepts", self.model, self.url, len(due))
            with progress.bar("Generating", len(due)) as step:
                for outcome in self._outcomes(endpoint, due):
                    if isinstance(outcome, Reply):
                        self.spent.update(
                            answered=1,
                            prompt_tokens=outcome.prompt_tokens,
                            completion_tokens=outcome.completion_tokens,
                        )
                    else:
                        self.failures[str(outcome)] += 1
                    step(f"{self.spent['completion_tokens']:,} tokens")

    def _outcomes(self, endpoint: Endpoint, names: Sequence[str]) -> Iterator[Reply | NoReply]:
        waiting: SimpleQueue[str] = SimpleQueue()
        finished: SimpleQueue[Reply | Exception | None] = SimpleQueue()
        stop = Event()
        for name in names:
            waiting.put(name)

        def work() -> None:
            while not stop.is_set():
                try:
                    name = waiting.get_nowait()
                    reply = endpoint.ask(self.request(name))
                    self._cache.put(name, self.request(name), reply)
                    finished.put(reply)
                except Empty:
                    break
                except Exception as error:
                    if not isinstance(error, NoReply):
                        stop.set()
                    finished.put(error)
            finished.put(None)

        # Not an executor: its threads would hold up Ctrl-C until every request had timed out.
        workers = min(self._options.concurrency, len(names))
        for _ in range(workers):
            Thread(target=work, daemon=True).start()
        in_a_row, fatal = 0, None
        try:
            while workers:
                outcome = finished.get()
                if outcome is None:
                    workers -= 1
                elif isinstance(outcome, Reply | NoReply):
                    down = isinstance(outcome, NoReply) and outcome.outage
                    in_a_row = in_a_row + 1 if down else 0
                    if in_a_row >= OUTAGE:
                        stop.set()
                    yield outcome
                else:
                    fatal = outcome  # Raised once the replies under way are in the cache.
        finally:
            stop.set()
        if fatal:
            raise fatal
