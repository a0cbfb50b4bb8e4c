"""The command line."""

import gc
import logging
import sys
from importlib.abc import MetaPathFinder

from kgbuild.cli.commands import app
from kgbuild.errors import KgbuildError


class _Handler(logging.Handler):
    """Looks up standard error each time, so that a line goes above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


class _Hidden(MetaPathFinder):
    def find_spec(self, name: str, *rest: object, **named: object) -> None:
        if name in ("torch", "pandas"):
            raise ModuleNotFoundError(name=name)


def _load_without_extras(command: str) -> None:
    """spaCy loads torch, and pyarrow pandas, just for being installed. That doubles a start."""
    sys.meta_path.insert(0, hidden := _Hidden())
    try:
        if command == "link":
            import medspacy  # noqa: F401
        import pyarrow

        pyarrow.array([0])
    finally:
        sys.meta_path.remove(hidden)


def main() -> None:
    # A command makes many records and few cycles.
    gc.set_threshold(200_000)
    if sys.argv[1:2] in (["link"], ["query"]) and "--help" not in sys.argv:
        _load_without_extras(sys.argv[1])
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("kgbuild")
    log.addHandler(_Handler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # The driver logs each retry, and the server's messages can quote what was sent.
    logging.getLogger("neo4j").addHandler(logging.NullHandler())
    try:
        app()
    except KgbuildError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}.")
