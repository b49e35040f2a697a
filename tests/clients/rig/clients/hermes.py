"""Hermes Agent."""

from ..wire import Call, Json, Request
from .base import DUMMY_KEY
from .chat import MODEL, ChatClient


class Hermes(ChatClient):
    program = "hermes/bin/hermes"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        args = ["chat", "--quiet", "--accept-hooks", "--provider", "custom", "--model", MODEL]
        return [*args, *(["--yolo"] if self.approve else []), "--query", prompt], {
            "CUSTOM_BASE_URL": f"{url}/v1",
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "HERMES_VERIFY_ON_STOP": "0",  # its own reminder to test would continue every turn
        }

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("terminal", {"command": step["shell"], "workdir": step.get("workdir")})]
        if "mcp" in step:
            return [Call(f"mcp__{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "write" in step:
            return [Call("write_file", {"path": step["write"], "content": step["content"]})]
        change = {"old_string": step["old"], "new_string": step["new"]}
        return [Call("patch", {"mode": "replace", "path": step["edit"]} | change)]

    def parse(self, path: str, body: Json) -> Request | None:
        request = super().parse(path, body)
        # After a turn it may look back on it in the background.
        if request and request.messages[-1].startswith("Review the conversation above"):
            request.is_turn = False
        return request
