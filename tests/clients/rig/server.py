"""The model's HTTP endpoint, on loopback."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .wire import Json, Response


class HttpError(Exception):
    """Raised by a model, with the status and the body that it answers with."""


def serve(model: Callable[[str, Json], Response | None]) -> str:
    """Serve `model` on a free loopback port until the process ends; return its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, answer = 200, model(self.path, json.loads(body or "{}"))
            except HttpError as error:
                status, answer = error.args
            if answer is None:
                self.send_error(404)
                return
            if isinstance(answer, list):
                kind, text = "text/event-stream", "".join(map(_event, answer))
            else:
                kind, text = "application/json", json.dumps(answer)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self) -> None:
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def _event(data: Json) -> str:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
