"""The OpenAI Chat Completions API, which the clients that take any provider all speak."""

import json
import uuid

from ..wire import Call, Json, Request, Response, texts
from .base import Client

MODEL = "scripted"


class ChatClient(Client):
    def parse(self, path: str, body: Json) -> Request | None:
        if not path.endswith("/chat/completions"):
            return None
        tools = [tool[tool["type"]]["name"] for tool in body.get("tools") or []]
        request = Request(tools=tools, is_turn=bool(tools))
        for message in body["messages"]:
            if message["role"] == "tool":
                request.results[message["tool_call_id"]] = "\n".join(texts(message["content"]))
            elif message["role"] != "assistant":
                request.messages += texts(message["content"])
        return request

    def render(self, path: str, body: Json, reply: Call | str, tokens: int) -> Response:
        message: Json = {"role": "assistant", "content": reply}
        if isinstance(reply, Call):
            function = {"name": reply.name, "arguments": json.dumps(reply.args)}
            call = {"index": 0, "id": reply.id, "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        choice = {"index": 0, "finish_reason": "tool_calls" if isinstance(reply, Call) else "stop"}
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 0, "model": MODEL, "usage": usage}
        if not body.get("stream"):
            return head | {"object": "chat.completion", "choices": [choice | {"message": message}]}
        return [
            head | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        ]
