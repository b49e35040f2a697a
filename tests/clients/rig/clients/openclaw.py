"""OpenClaw, run as one embedded turn without its Gateway."""

from ..wire import Call, Json, Request
from .base import DUMMY_KEY, merge_json
from .chat import MODEL, ChatClient


class OpenClaw(ChatClient):
    program = "openclaw/node_modules/.bin/openclaw"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        model = {"id": MODEL, "name": MODEL, "contextWindow": 1_000_000}
        provider = {"api": "openai-completions", "baseUrl": f"{url}/v1", "apiKey": DUMMY_KEY}
        # What `init` tells its user to set.
        plugins = {
            "load": {"paths": [str(self.repo / ".signalbox/openclaw")]},
            "entries": {"signalbox": {"enabled": True, "hooks": {"allowConversationAccess": True}}},
        }
        settings = {
            "models": {"providers": {"mock": provider | {"models": [model]}}},
            "plugins": plugins,
            "tools": {"toolSearch": False},
            "update": {"checkOnStart": False},
        }
        merge_json(self.home / ".openclaw/openclaw.json", settings)
        return ["agent", "exec", "--model", f"mock/{MODEL}", "--code-mode", "direct", prompt], {}

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("exec", {"command": step["shell"], "yieldMs": 120000})]
        if "mcp" in step:
            return [Call(f"{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "write" in step:
            return [Call("write", {"path": step["write"], "content": step["content"]})]
        change = {"oldText": step["old"], "newText": step["new"]}
        return [Call("edit", {"path": step["edit"], "edits": [change]})]
