"""Pi."""

from ..wire import Call, Json, Request
from .base import DUMMY_KEY, merge_json
from .chat import MODEL, ChatClient


class Pi(ChatClient):
    program = "node22/node_modules/.bin/pi"
    node = "node22/node/bin/node"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        provider = {"api": "openai-completions", "baseUrl": f"{url}/v1", "apiKey": DUMMY_KEY}
        models = {"providers": {"mock": provider | {"models": [{"id": MODEL}]}}}
        merge_json(self.home / ".pi/agent/models.json", models)
        merge_json(self.home / ".pi/agent/trust.json", {str(self.repo): True})
        return ["--print", prompt, "--model", f"mock/{MODEL}"], {"PI_OFFLINE": "1"}

    def interactive(self, args: list[str]) -> list[str]:
        return args[2:]

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("bash", {"command": step["shell"]})]
        if "mcp" in step:
            return [Call(f"mcp__{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "write" in step:
            return [Call("write", {"path": step["write"], "content": step["content"]})]
        change = {"oldText": step["old"], "newText": step["new"]}
        return [Call("edit", {"path": step["edit"], "edits": [change]})]
