"""Claude Code, which speaks the Anthropic Messages API."""

import json
import uuid

from ..wire import Call, Json, Request, Response, texts
from .base import DUMMY_KEY, Client, merge_json


class Claude(Client):
    program = "node_modules/.bin/claude"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        project = {"hasTrustDialogAccepted": True}
        merge_json(self.home / ".claude.json", {"projects": {str(self.repo): project}})
        args = ["-p", prompt, "--permission-mode", "manual"]
        if self.approve:
            mcp = self.repo / ".mcp.json"
            servers = json.loads(mcp.read_text()).get("mcpServers", {}) if mcp.exists() else {}
            tools = ["Bash", "Edit", "Write", "NotebookEdit", *(f"mcp__{s}" for s in servers)]
            args.append(f"--allowedTools={','.join(tools)}")
        return args, {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def interactive(self, args: list[str]) -> list[str]:
        known = {"approved": [DUMMY_KEY[-20:]], "rejected": []}
        settled = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": known}
        merge_json(self.home / ".claude.json", settled)
        merge_json(self.home / ".claude/settings.json", {"enableAllProjectMcpServers": True})
        return args[2:]

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "shell" in step:
            return [Call("Bash", {"command": step["shell"]})]
        if "mcp" in step:
            return [Call(f"mcp__{step['mcp']}__{step['tool']}", step.get("args", {}))]
        if "subagent" in step:
            args = {"description": "Scripted task", "prompt": subagent_prompt}
            return [
                Call(
                    "Agent",
                    args
                    | {
                        "subagent_type": step.get("role", "general-purpose"),
                        "run_in_background": False,
                    },
                )
            ]
        path = self.repo / (step.get("write") or step["edit"])
        file = {"file_path": str(path)}
        read = [Call("Read", file)] if path.exists() else []  # it refuses to change an unread file
        if "write" in step:
            return [*read, Call("Write", file | {"content": step["content"]})]
        return [*read, Call("Edit", file | {"old_string": step["old"], "new_string": step["new"]})]

    def parse(self, path: str, body: Json) -> Request | None:
        if not path.partition("?")[0].endswith("/v1/messages"):
            return None
        request = Request(tools=[t["name"] for t in body.get("tools", [])])
        for message in body["messages"]:
            if message["role"] == "assistant":
                continue
            request.messages += texts(message["content"])
            for block in message["content"] if isinstance(message["content"], list) else []:
                if block["type"] == "tool_result":
                    request.results[block["tool_use_id"]] = "\n".join(texts(block.get("content")))
        compacting = any("create a detailed summary" in text for text in request.messages[-3:])
        request.is_turn = bool(request.tools) and not compacting
        return request

    def render(self, path: str, body: Json, reply: Call | str, tokens: int) -> Response:
        block: Json
        if isinstance(reply, Call):
            block = {"type": "tool_use", "id": reply.id, "name": reply.name, "input": reply.args}
            empty: Json = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.args)}
        else:
            block, empty = {"type": "text", "text": reply}, {"text": ""}
            delta = {"type": "text_delta", "text": reply}
        stop = {"stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn"}
        usage = {"input_tokens": tokens, "output_tokens": 1}
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "usage": usage,
        }
        if not body.get("stream"):
            return message | stop | {"content": [block]}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
