"""Where a stage's work on each shard is done: in this process, or on a Ray cluster."""

import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from kgbuild.errors import KgbuildError

C = TypeVar("C")
R = TypeVar("R")


class Workers(Protocol):
    def __call__(
        self, work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]], /
    ) -> Iterator[tuple[C, R]]:
        """A task is something to hand back beside its result, and the arguments of `work`."""


def here(
    work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]]
) -> Iterator[tuple[C, R]]:
    return ((kept, work(*arguments)) for kept, arguments in tasks)


def _attempt(work: Callable[..., R], *arguments: Any) -> R | KgbuildError:
    """Ray would wrap a user's mistake in a traceback."""
    try:
        return work(*arguments)
    except KgbuildError as error:
        return error


def _on_ray(
    work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]]
) -> Iterator[tuple[C, R]]:
    import ray

    # A task whose node dies is run again elsewhere. It writes nothing, so that is safe.
    remote = ray.remote(num_cpus=1, max_retries=10)(_attempt)
    running: deque[tuple[C, Any]] = deque()

    def finished() -> tuple[C, R]:
        kept, reference = running.popleft()
        try:
            result = ray.get(reference)
        except ray.exceptions.RayError as error:
            raise KgbuildError(
                f"A task failed on the Ray cluster ({type(error).__name__}). Each node needs this "
                "release of kgbuild. What is finished is kept: run this again."
            ) from None
        if isinstance(result, KgbuildError):
            raise KgbuildError(f"On a Ray node: {result}")
        return kept, result

    for kept, arguments in tasks:
        running.append((kept, remote.remote(work, *arguments)))
        if len(running) > 2 * ray.cluster_resources().get("CPU", 1):
            yield finished()
    while running:
        yield finished()


@contextmanager
def workers(address: str | None) -> Iterator[Workers]:
    if not address:
        yield here
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise KgbuildError(
            "--ray needs Ray. Install kgbuild with its extra: kgbuild[ray]."
        ) from None
    if ray.is_initialized():  # The caller's own connection.
        yield _on_ray
        return
    try:
        if address != "auto":
            host, _, port = address.rpartition("/")[2].rpartition(":")
            socket.create_connection(
                (host.strip("[]"), int(port)), 10
            ).close()  # Ray would try for minutes.
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError):
        raise KgbuildError(
            f"No Ray cluster answers at {address}. Give its head's HOST:PORT."
        ) from None
    except ray.exceptions.RayError as error:
        raise KgbuildError(
            f"The Ray cluster at {address} refused ({type(error).__name__}). Check RAY_AUTH_TOKEN."
        ) from None
    try:
        yield _on_ray
    finally:
        ray.shutdown()
