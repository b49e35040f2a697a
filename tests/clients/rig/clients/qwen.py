"""Qwen Code."""

from ..wire import Call, Json, Request
from .base import DUMMY_KEY, merge_json
from .chat import MODEL, ChatClient


class Qwen(ChatClient):
    program = "node22/node_modules/.bin/qwen"
    node = "node22/node/bin/node"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"skipLoopDetection": True},  # scripts may repeat a call
            # Each of these asks the model for more, beside the turn.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "ui": {"enableFollowupSuggestions": False},
        }
        merge_json(self.home / ".qwen/settings.json", settings)
        mode = "yolo" if self.approve else "default"
        return ["--prompt", prompt, "--approval-mode", mode], {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "OPENAI_MODEL": MODEL,
        }

    def interactive(self, args: list[str]) -> list[str]:
        return args[2:]

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("run_shell_command", {"command": step["shell"]})]
        if "mcp" in step:
            return [Call(f"mcp__{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "subagent" in step:
            task = {"description": "Scripted task", "prompt": subagent_prompt}
            role = step.get("role", "general-purpose")
            return [Call("agent", task | {"subagent_type": role, "run_in_background": False})]
        path = self.repo / (step.get("write") or step["edit"])
        file = {"file_path": str(path)}
        read = [Call("read_file", file)] if path.exists() else []  # it changes no unread file
        if "write" in step:
            return [*read, Call("write_file", file | {"content": step["content"]})]
        return [*read, Call("edit", file | {"old_string": step["old"], "new_string": step["new"]})]
