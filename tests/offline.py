"""The `kgbuild` command, in a process that dies at its first attempt to use the network."""

import os
import sys

from kgbuild.cli import main


def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(f"kgbuild called {event}", file=sys.stderr, flush=True)
        os._exit(3)  # An exception could be caught.


if __name__ == "__main__":
    sys.addaudithook(forbid)
    main()
