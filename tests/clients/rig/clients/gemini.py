"""Gemini CLI, which speaks the Gemini API."""

import hashlib
import json
import uuid

from ..wire import Call, Json, Request, Response, texts
from .base import DUMMY_KEY, Client, merge_json


class Gemini(Client):
    program = "node_modules/.bin/gemini"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        merge_json(
            self.home / ".gemini/settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
                "model": {"disableLoopDetection": True},  # scripts may repeat a call
            },
        )
        merge_json(self.home / ".gemini/trustedFolders.json", {str(self.repo): "TRUST_FOLDER"})
        # Its user is asked about each of a project's subagents too.
        agents = {
            file.stem: hashlib.sha256(file.read_bytes()).hexdigest()
            for file in self.repo.glob(".gemini/agents/*.md")
        }
        merge_json(self.home / ".gemini/acknowledgments/agents.json", {str(self.repo): agents})
        # Naming a model skips the request that would choose one.
        args = [
            "-p",
            prompt,
            "--model",
            "gemini-2.5-pro",
            "--approval-mode",
            "yolo" if self.approve else "default",
        ]
        return args, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY}

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("run_shell_command", {"command": step["shell"]})]
        if "mcp" in step:
            return [Call(f"mcp_{step['mcp']}_{step['tool']}", step.get("args", {}))]
        if "subagent" in step:
            return [
                Call(
                    "invoke_agent",
                    {"agent_name": step.get("role", "generalist"), "prompt": subagent_prompt},
                )
            ]
        if "write" in step:
            return [Call("write_file", {"file_path": step["write"], "content": step["content"]})]
        return [
            Call(
                "replace",
                {
                    "file_path": step["edit"],
                    "instruction": "Scripted edit",
                    "old_string": step["old"],
                    "new_string": step["new"],
                },
            )
        ]

    def parse(self, path: str, body: Json) -> Request | None:
        if "generatecontent" not in path.lower():
            return None
        tools = [
            f["name"] for t in body.get("tools", []) for f in t.get("functionDeclarations", [])
        ]
        request = Request(tools=tools, is_turn=bool(tools))
        for content in body["contents"]:
            if content.get("role") == "model":
                continue
            request.messages += texts(content["parts"])
            for part in content["parts"]:
                if answer := part.get("functionResponse"):
                    values = answer["response"].values()
                    text = "\n".join(v if isinstance(v, str) else json.dumps(v) for v in values)
                    request.results[answer["id"].rpartition("__")[2]] = text  # "<tool>__<our id>"
        return request

    def render(self, path: str, body: Json, reply: Call | str, tokens: int) -> Response:
        offered = [
            f["name"] for t in body.get("tools", []) for f in t.get("functionDeclarations", [])
        ]
        if isinstance(reply, str) and "complete_task" in offered:  # how a subagent finishes
            reply = Call(
                "complete_task", {"result": {"response": reply}}, id=f"call_{uuid.uuid4().hex}"
            )
        part: Json = {"text": reply}
        if isinstance(reply, Call):
            part = {"functionCall": {"id": reply.id, "name": reply.name, "args": reply.args}}
        chunk = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens + 1},
        }
        return [chunk] if "streamGenerateContent" in path else chunk
