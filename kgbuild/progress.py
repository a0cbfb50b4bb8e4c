"""Progress bars, on standard error, for callers who have asked for kgbuild's log."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def bar(title: str, total: int) -> Iterator[Callable[[str], None]]:
    """Gives a function that counts one step and sets the words beside the bar."""
    if not (logging.getLogger("kgbuild").isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield lambda detail: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TextColumn

    beside = TextColumn("{task.fields[detail]}")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), beside)
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as progress:
        task = progress.add_task(title, total=total, detail="")
        yield lambda detail: progress.update(task, advance=1, detail=detail)


def track(items: Iterable[T], title: str, total: int) -> Iterator[T]:
    with bar(title, total) as step:
        for item in items:
            yield item
            step("")
