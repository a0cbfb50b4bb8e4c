"""The command line."""

import logging
import sys

from kgbuild import imports
from kgbuild.cli.commands import app
from kgbuild.errors import KgbuildError


class _Handler(logging.Handler):
    """Looks up standard error each time, so that a line goes above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def main() -> None:
    # Any other command may run a spaCy pipeline that needs torch.
    imports.own_process(*["torch"] * (sys.argv[1:2] == ["link"]))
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
