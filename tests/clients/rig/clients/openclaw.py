"""OpenClaw, run as one embedded turn without its Gateway."""

import uuid
from typing import ClassVar

from ..wire import Call, Json, Request
from .base import DUMMY_KEY, merge_json
from .chat import MODEL, ChatClient


class OpenClaw(ChatClient):
    program = "openclaw/node_modules/.bin/openclaw"
    node = "openclaw/node/bin/node"
    # What `signalbox init` tells its user to do, with a yes to both of its questions.
    setup: ClassVar = [
        ["plugins", "install", "--link", "--force", "--accept-capabilities", ".signalbox/openclaw"],
        ["config", "set", "plugins.entries.signalbox.hooks.allowConversationAccess", "true"],
    ]

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        model = {"id": MODEL, "name": MODEL, "contextWindow": 1_000_000}
        provider = {"api": "openai-completions", "baseUrl": f"{url}/v1", "apiKey": DUMMY_KEY}
        settings = {
            "models": {"providers": {"mock": provider | {"models": [model]}}},
            "agents": {"defaults": {"workspace": str(self.repo), "skipBootstrap": True}},
            "tools": {"toolSearch": False, "codeMode": False},
            "update": {"checkOnStart": False},
        }
        merge_json(self.home / ".openclaw/openclaw.json", settings)
        args = ["agent", "--local", "--session-id", str(uuid.uuid4()), "--model", f"mock/{MODEL}"]
        return [*args, "--message", prompt], {}

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("exec", {"command": step["shell"], "yieldMs": 120000})]
        if "mcp" in step:
            return [Call(f"{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "write" in step:
            return [Call("write", {"path": step["write"], "content": step["content"]})]
        change = {"oldText": step["old"], "newText": step["new"]}
        return [Call("edit", {"path": step["edit"], "edits": [change]})]
