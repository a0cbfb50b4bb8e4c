"""An endpoint that records requests and fails on demand. Success is tested on a real model."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": text},
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def _send(self, status, body):
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", self.server.elsewhere)
        self.end_headers()
        self.wfile.write(payload)

    def do_GET(self):
        self.server.headers.append(str(self.headers))
        self.server.loading -= 1
        status = 503 if self.server.loading >= 0 else 200 if self.path == "/v1/models" else 404
        self._send(status, {"data": [{"id": "openchat_3.5"}, {"id": "other"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = body["messages"][-1]["content"].split(": ")[-1]
        self.server.headers.append(str(self.headers))
        self.server.bodies.append(body)
        self.server.asked.append(name)
        self._send(*(self.server.fault(name) or (200, completion(f"[{name}, causes, fever]"))))


class FaultyEndpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.bodies, self.headers = [], [], []
        self.fault = lambda name: None
        self.loading, self.elsewhere = 0, "/"

    def handle_error(self, request, client_address):
        """Clients hang up here on purpose."""
