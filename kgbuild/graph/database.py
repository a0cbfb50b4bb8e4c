"""A connection to Neo4j that runs the statements in cypher/ and nothing else."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

from kgbuild import files, imports
from kgbuild.errors import KgbuildError
from kgbuild.graph.rows import MENTION_KEYS, key, view_key
from kgbuild.tables import batched

with imports.lean():
    import neo4j
    from neo4j import exceptions

# Larger batches outlive the young heap, and the server then spends a third of its time collecting.
BATCH, _WRITERS, _UNDER_WAY = 2000, 2, 12
_RETRY_SECONDS = 90  # Long enough for a server to restart.
_PAUSE_SECONDS = 1
# The statement's name, a relationship type from a closed list or "", and the rows.
Step = tuple[str, str, Sequence[Any]]


@cache
def _statement(name: str) -> str:
    return files.resource(f"cypher/{name}.cypher").read_text(encoding="utf-8")


class Database:
    """One workspace's part of a database."""

    def __init__(
        self, sessions: Callable[[], neo4j.Session], writers: Executor, workspace: str
    ) -> None:
        self._sessions, self._writers, self._sent = sessions, writers, deque[Future[Any]]()
        self.workspace, view = workspace, view_key(workspace)
        blanks = {"no_view": {view: None}, "blank_mention": dict.fromkeys(MENTION_KEYS)}
        self._shared = {"workspace": workspace, "view": view, **blanks}

    def key(self, *ids: str) -> str:
        return key(self.workspace, *ids)

    def _run(self, steps: Sequence[tuple[str, Sequence[Any]]], writing: bool) -> list[Any]:
        """In one transaction. Gives the last statement's result."""

        def work(tx: neo4j.ManagedTransaction) -> list[Any]:
            return [list(tx.run(text, self._shared, rows=list(rows))) for text, rows in steps][-1]

        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                with self._sessions() as session:
                    return (session.execute_write if writing else session.execute_read)(work)
            except exceptions.IncompleteCommit:
                # The driver gives up on a commit that may have happened. Ours are safe to repeat.
                if time.monotonic() > deadline:
                    raise
                time.sleep(_PAUSE_SECONDS)

    def create_schema(self) -> None:
        for statement in _statement("schema").split(";\n")[:-1]:
            self._run([(statement, ())], writing=True)

    def read(self, name: str, rows: Sequence[Any] = ()) -> list[Any]:
        return self._run([(_statement(name), rows)], writing=False)

    def stream(self, name: str) -> Iterator[Any]:
        """For a result that may be too large to hold twice."""
        with self._sessions() as session:
            yield from session.run(_statement(name), self._shared)

    def write(self, *steps: Step) -> list[Any]:
        texts = [(_statement(n).replace(":RELATION", f":{kind}"), rows) for n, kind, rows in steps]
        return self._run(texts, writing=True)

    def write_batches(self, name: str, rows: Iterable[Any]) -> None:
        for batch in batched(rows, BATCH):
            self.write((name, "", batch))

    def send(self, *steps: Step) -> None:
        """As `write`, but the next rows are made, and others committed, in the meantime."""
        self._sent.append(self._writers.submit(self.write, *steps))
        self.wait(_UNDER_WAY)

    def wait(self, but: int = 0) -> None:
        while len(self._sent) > but:
            self._sent.popleft().result()


@contextmanager
def connect(uri: str, workspace: str) -> Iterator[Database]:
    uri = uri if "://" in uri else f"bolt://{uri}"
    user, password = os.getenv("KGBUILD_NEO4J_USER", "neo4j"), os.getenv("KGBUILD_NEO4J_PASSWORD")
    try:
        if not uri.startswith(("bolt", "neo4j")) or urlsplit(uri).port == 0:
            raise ValueError
        driver = neo4j.GraphDatabase.driver(
            uri,
            auth=(user, password) if password else None,
            connection_timeout=10,
            max_transaction_retry_time=_RETRY_SECONDS,
            telemetry_disabled=True,
            notifications_min_severity="OFF",
        )
    except (exceptions.ConfigurationError, ValueError):
        raise KgbuildError(
            "--neo4j must be an address such as bolt://localhost:7687, with no password in it. "
            "Put that in KGBUILD_NEO4J_PASSWORD."
        ) from None
    try:
        with driver, ThreadPoolExecutor(_WRITERS) as writers:
            driver.verify_connectivity()
            # With shared bookmarks, each session sees what the others wrote, even in a cluster.
            sessions = partial(
                driver.session,
                database=os.getenv("KGBUILD_NEO4J_DATABASE"),
                bookmark_manager=neo4j.GraphDatabase.bookmark_manager(),
            )
            try:
                yield Database(sessions, writers, workspace)
            finally:
                writers.shutdown(cancel_futures=True)
    except exceptions.AuthError:
        raise KgbuildError(
            f"Neo4j at {uri} refused the login. Set KGBUILD_NEO4J_PASSWORD and, unless it is "
            "neo4j, KGBUILD_NEO4J_USER."
        ) from None
    except exceptions.Neo4jError as error:
        # The server's own message may quote a note.
        raise KgbuildError(f"Neo4j at {uri} failed with {error.code}. See its log.") from None
    except exceptions.DriverError:
        raise KgbuildError(
            f"Neo4j at {uri} does not answer. Start it (`make neo4j`) or correct --neo4j, and run "
            "this again."
        ) from None
