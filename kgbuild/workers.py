"""Where a stage's work on each shard is done: in this process, in two others, or on Ray."""

import logging
import os
import signal
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from kgbuild import imports
from kgbuild.errors import KgbuildError

C = TypeVar("C")
R = TypeVar("R")
# Each process holds a model, so more of them would cost a gigabyte each.
_PROCESSES, _WORTH_PROCESSES = 2, 150_000


class Workers(Protocol):
    def __call__(
        self, work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]], characters: int, /
    ) -> Iterator[tuple[C, R]]:
        """A task is something to hand back beside its result, and the arguments of `work`.

        `characters` is about how much text there is to work on.
        """


def _attempt(work: Callable[..., R], *arguments: Any) -> R | KgbuildError:
    """Ray would wrap a user's mistake in a traceback."""
    try:
        return work(*arguments)
    except KgbuildError as error:
        return error


def _in_turn(
    tasks: Iterable[tuple[C, tuple[Any, ...]]],
    start: Callable[..., Any],
    wait: Callable[[Any], R],
    ahead: Callable[[], float],
) -> Iterator[tuple[C, R]]:
    """Results in the order of their tasks, with only a few of them under way."""
    running: deque[tuple[C, Any]] = deque()
    for kept, arguments in tasks:
        running.append((kept, start(*arguments)))
        if len(running) > ahead():
            kept, started = running.popleft()
            yield kept, wait(started)
    yield from ((kept, wait(started)) for kept, started in running)


def _prepare_process() -> None:
    imports.own_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.


def _in_processes(
    work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]]
) -> Iterator[tuple[C, R]]:
    """Half of a note's time is Python's, which one process cannot spread over two cores."""
    from joblib.externals import loky

    threads = str(max(1, loky.cpu_count() // _PROCESSES))
    env = {"OMP_NUM_THREADS": threads, "TOKENIZERS_PARALLELISM": "false"}
    pool = loky.get_reusable_executor(_PROCESSES, timeout=30, initializer=_prepare_process, env=env)
    try:
        yield from _in_turn(
            tasks,
            partial(pool.submit, work),
            lambda future: future.result(),
            lambda: 2 * _PROCESSES,
        )
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, loky.BrokenProcessPool):
            raise KgbuildError(
                "A worker died, perhaps for lack of memory. Run this again."
            ) from None
        raise


def locally(
    work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]], characters: int
) -> Iterator[tuple[C, R]]:
    """Other processes take seconds to start, so they are only for much text."""
    if characters >= _WORTH_PROCESSES and (os.cpu_count() or 1) > 1:
        return _in_processes(work, tasks)
    return ((kept, work(*arguments)) for kept, arguments in tasks)


def _on_ray(
    work: Callable[..., R], tasks: Iterable[tuple[C, tuple[Any, ...]]], characters: int
) -> Iterator[tuple[C, R]]:
    import ray

    def wait(reference: Any) -> R:
        try:
            result: R | KgbuildError = ray.get(reference)
        except ray.exceptions.RayError as error:
            raise KgbuildError(
                f"A task failed on the Ray cluster ({type(error).__name__}). Each node needs this "
                "release of kgbuild. What is finished is kept: run this again."
            ) from None
        if isinstance(result, KgbuildError):
            raise KgbuildError(f"On a Ray node: {result}")
        return result

    # A task whose node dies is run again elsewhere. It writes nothing, so that is safe.
    remote = ray.remote(num_cpus=1, max_retries=10)(_attempt)
    return _in_turn(
        tasks, partial(remote.remote, work), wait, lambda: 2 * ray.cluster_resources().get("CPU", 1)
    )


@contextmanager
def workers(address: str | None) -> Iterator[Workers]:
    if not address:
        yield locally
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
            # Ray would try for minutes.
            socket.create_connection((host.strip("[]"), int(port)), 10).close()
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
