"""GitHub Copilot CLI, in its offline mode."""

from ..wire import Call, Json, Request
from .base import DUMMY_KEY, merge_json
from .chat import MODEL, ChatClient


class Copilot(ChatClient):
    program = "node_modules/.bin/copilot"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        merge_json(self.home / ".copilot/config.json", {"trustedFolders": [str(self.repo)]})
        return ["-p", prompt, *(["--allow-all"] if self.approve else [])], {
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": MODEL,
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        }

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        about = {"description": "Scripted step"}
        if "shell" in step:
            return [Call("bash", about | {"command": step["shell"], "initial_wait": 120})]
        if "mcp" in step:
            return [Call(f"{step['mcp']}-{step['tool']}", step.get("args", {}))]
        if "subagent" in step:
            role = step.get("role", "general-purpose")
            task = {"name": "scripted", "agent_type": role, "mode": "sync"}
            return [Call("task", about | task | {"prompt": subagent_prompt})]
        file = {"path": str(self.repo / (step.get("write") or step["edit"]))}
        if "write" in step:
            return [Call("create", file | {"file_text": step["content"]})]
        return [Call("edit", file | {"old_str": step["old"], "new_str": step["new"]})]
