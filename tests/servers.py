"""The real programs that tests run: Neo4j and Chromium."""

import os
import select
import socket
import socketserver
import subprocess

from helpers import ROOT, free_port
from selenium import webdriver

_QUIET = "gpu quic background-networking component-update sync dev-shm-usage"


class Neo4jServer:
    def __init__(self, home):
        self.home, self.port, self.http_port = home, free_port(), free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        own = {"NEO4J_DIR": self.home, "NEO4J_PORT": self.port, "NEO4J_HTTP_PORT": self.http_port}
        self.variables = {name: str(value) for name, value in own.items()}

    def __call__(self, *arguments):
        env = {**os.environ, **self.variables}
        subprocess.run([ROOT / "tools" / "neo4j" / "server.sh", *arguments], env=env, check=True)


def chromium_at(program, driver, profile):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = [
        "headless",
        "no-sandbox",
        "no-first-run",
        "window-size=1440,900",
        f"user-data-dir={profile}",
    ]
    for flag in (*flags, *(f"disable-{part}" for part in _QUIET.split())):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    opened = webdriver.Chrome(options, webdriver.ChromeService(driver))
    opened.implicitly_wait(15)
    return opened


class LosingCommits(socketserver.ThreadingTCPServer):
    """In front of Neo4j. Every other commit happens, but the line goes dead before its answer."""

    daemon_threads = True
    COMMIT = b"\x00\x02\xb0\x12\x00\x00"

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.commits = port, 0
        self.uri = f"bolt://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            losing = False
            while True:
                for side in select.select([client, server], [], [])[0]:
                    if not (data := side.recv(1 << 16)) or (side is server and losing):
                        return
                    if side is client and data == self.COMMIT:
                        self.commits += 1
                        losing = self.commits % 2
                    (server if side is client else client).sendall(data)
