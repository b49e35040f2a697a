"""Codex, which speaks the OpenAI Responses API."""

import json
import re
import uuid
from itertools import pairwise

from ..wire import Call, Json, Request, Response, texts
from .base import DUMMY_KEY, Client


class Codex(Client):
    program = "node_modules/.bin/codex"

    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        (self.home / ".codex").mkdir(exist_ok=True)
        # Overrides, so that a config.toml in the caller's --home stays as it is.
        overrides = [
            'model_provider="mock"',
            f'model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_API_KEY"}}',
            "analytics.enabled=false",
            "feedback.enabled=false",
            "check_for_update_on_startup=false",
            "features.apps=false",
            "features.plugins=false",
            "approval_policy=" + ("never" if self.approve else "on-request"),
            "sandbox_mode=" + ("danger-full-access" if self.approve else "read-only"),
        ]
        settings = [word for item in overrides for word in ("-c", item)]
        trust = ["--trust", "--dangerously-bypass-hook-trust"]
        return ["exec", *settings, *trust, prompt], {"MOCK_API_KEY": DUMMY_KEY}

    def interactive(self, args: list[str]) -> list[str]:
        # In the file, which the server that the terminals share reads too.
        settings = [value for flag, value in pairwise(args) if flag == "-c"]
        quoted = [re.sub(r"=([a-z]+(-[a-z]+)+|never)$", r'="\1"', item) for item in settings]
        trust = f'projects.{json.dumps(str(self.repo))}.trust_level="trusted"'
        (self.home / ".codex/config.toml").write_text("\n".join([*quoted, trust, ""]))
        return ["--dangerously-bypass-hook-trust"]

    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        if "subagent" in step:
            name = f"task_{uuid.uuid4().hex[:8]}"
            spawn = {"task_name": name, "message": subagent_prompt, "fork_turns": "none"}
            spawn |= {"agent_type": step["role"]} if "role" in step else {}
            return [
                Call("spawn_agent", spawn, "collaboration"),
                Call("wait_agent", {"timeout_ms": 120000}, "collaboration"),
            ]
        if "shell" in step:
            args: Json = {"cmd": step["shell"], "yield_time_ms": 30000}
            args |= {"workdir": step["workdir"]} if "workdir" in step else {}
            if step.get("escalate"):
                args |= {"sandbox_permissions": "require_escalated", "justification": "Why"}
            call = Call("exec_command", args)
        elif "mcp" in step:
            call = Call(step["tool"], step.get("args", {}), f"mcp__{step['mcp']}")
        else:
            call = Call("apply_patch", self._patch(step))
        if "exec" not in request.tools:
            return [call]
        # Current models get one `exec` tool and reach the others from JavaScript.
        name = f"{call.namespace}__{call.name}" if call.namespace else call.name
        return [
            Call("exec", f"text(await tools.{name.replace('-', '_')}({json.dumps(call.args)}));")
        ]

    @staticmethod
    def _patch(step: Json) -> str:
        """A patch works on whole lines, so `old` and `new` must be whole lines too."""

        def marked(mark: str, text: str) -> list[str]:
            return [mark + line for line in text.splitlines()]

        if "write" in step:
            lines = [f"*** Add File: {step['write']}", *marked("+", step["content"])]
        else:
            lines = [
                f"*** Update File: {step['edit']}",
                "@@",
                *marked("-", step["old"]),
                *marked("+", step["new"]),
            ]
        return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])

    def parse(self, path: str, body: Json) -> Request | None:
        if not path.endswith("/responses"):
            return None
        request = Request()
        for holder in [body, *body["input"]]:
            for tool in holder.get("tools") or []:
                request.tools += [t.get("name", t["type"]) for t in tool.get("tools", [tool])]
        for item in body["input"]:
            if "output" in item:
                request.results[item["call_id"]] = "\n".join(texts(item["output"]))
            elif "content" in item and item.get("role") != "assistant":
                request.messages += texts(item["content"])
        asides = ("CHECKPOINT COMPACTION", "single-line task title")
        is_aside = any(aside in text for text in request.messages[-1:] for aside in asides)
        request.is_turn = bool(request.tools) and not is_aside
        return request

    def render(self, path: str, body: Json, reply: Call | str, tokens: int) -> Response:
        item: Json
        if isinstance(reply, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": reply}],
            }
        else:
            item = {"call_id": reply.id, "name": reply.name, "namespace": reply.namespace}
            if isinstance(reply.args, str):
                item |= {"type": "custom_tool_call", "input": reply.args}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(reply.args)}
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
