"""A strict MCP server with three tools on two pages. Its argument is `http`, or a manner."""

import json
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
STATELESS, EARLIER = "2026-07-28", "2025-03-26"
META = "io.modelcontextprotocol/"
STANDING: queue.Queue[Json] = queue.Queue()


def answer(manner: str, request: Json) -> Json:
    params = request.get("params", {})
    meta = params.get("_meta", {})
    is_stateless = meta.get(META + "protocolVersion") == STATELESS
    is_stateless &= META + "clientCapabilities" in meta
    outcome: Json
    match request["method"], is_stateless:
        case _ if is_stateless != (manner == "stateless"):
            outcome = {"error": {"code": -32601, "message": "not in this revision"}}
        case "server/discover", True:
            outcome = {"result": {"supportedVersions": [STATELESS], "capabilities": {"tools": {}}}}
        case "initialize", False:
            outcome = {"result": {"protocolVersion": EARLIER, "capabilities": {"tools": {}}}}
        case "tools/list", _ if params.get("cursor") == "more":
            outcome = {"result": {"tools": [{"name": "c"}]}}
        case "tools/list", _:
            outcome = {"result": {"tools": [{"name": "a"}, {"name": "b"}], "nextCursor": "more"}}
        case _:
            outcome = {"error": {"code": -32601, "message": "no such method"}}
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, headers: dict[str, str], body: str = "") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        if self.path != "/standing":
            return self.reply(404, {})
        self.reply(200, {"Content-Type": "text/event-stream"}, "event: endpoint\ndata: /inbox\n\n")
        while True:
            self.wfile.write(f"event: message\ndata: {json.dumps(STANDING.get())}\n\n".encode())

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        match self.path.split("/")[1]:
            case "stateless" | "earlier" as manner:
                self.serve(manner, request)
            case "inbox":
                if "id" in request:
                    STANDING.put(answer("earlier", request))
                self.reply(202, {}, "Accepted")
            case "moved":
                self.reply(307, {"Location": "/earlier"})
            case "elsewhere":
                self.reply(
                    307, {"Location": f"http://localhost:{self.connection.getsockname()[1]}"}
                )
            case "private":
                self.reply(401, {"WWW-Authenticate": "Bearer"})
            case "mute":
                threading.Event().wait()
            case _:
                self.reply(404, {})

    def serve(self, manner: str, request: Json) -> None:
        wanted = {"Mcp-Session-Id": "one", "MCP-Protocol-Version": EARLIER}
        if manner == "stateless":
            wanted = {"Mcp-Method": request["method"], "MCP-Protocol-Version": STATELESS}
        elif request["method"] == "initialize":
            wanted = {}
        if any(self.headers[name] != value for name, value in wanted.items()):
            return self.reply(400, {})
        if "id" not in request:
            return self.reply(202, {})
        body, kind = json.dumps(answer(manner, request)), "application/json"
        if self.path.endswith("streaming"):
            body, kind = (
                f": hello\r\nid: 1\r\ndata:\r\n\r\ndata: {body}\r\n\r\n",
                "text/event-stream",
            )
        session = {} if manner == "stateless" else {"Mcp-Session-Id": "one"}
        self.reply(200, {"Content-Type": kind, **session}, body)

    def log_message(self, format: str, *args: Any) -> None:
        with Path("requests.log").open("a") as log:
            print(self.path, file=log)


def main(manner: str) -> None:
    if manner == "http":
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
    for request in map(json.loads, sys.stdin):
        if manner == "brittle" and request["method"] == "server/discover":
            sys.exit(1)
        if "id" in request:
            print(json.dumps(answer(manner, request)), flush=True)


main(sys.argv[1])
