"""OpenCode."""

import json

from ..wire import Call, Json, Request
from .base import DUMMY_KEY
from .chat import MODEL, ChatClient


class OpenCode(ChatClient):
    program = "node22/node_modules/.bin/opencode"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
            "models": {MODEL: {}},
        }
        settings = {
            "provider": {"mock": provider},
            "model": f"mock/{MODEL}",
            "permission": "allow" if self.approve else "ask",
        }
        return ["run", prompt], {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",  # or it waits for a package for plugins' authors
        }

    def interactive(self, args: list[str]) -> list[str]:
        return []

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        about = {"description": "Scripted step"}
        if "shell" in step:
            return [Call("bash", about | {"command": step["shell"]})]
        if "mcp" in step:
            return [Call(f"{step['mcp']}_{step['tool']}", step.get("args", {}))]
        if "subagent" in step:
            role = step.get("role", "general")
            return [Call("task", about | {"prompt": subagent_prompt, "subagent_type": role})]
        file = {"filePath": str(self.repo / (step.get("write") or step["edit"]))}
        if "write" in step:
            return [Call("write", file | {"content": step["content"]})]
        return [Call("edit", file | {"oldString": step["old"], "newString": step["new"]})]
