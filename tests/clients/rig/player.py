"""Plays steps in place of a language model, and reports what the client sent back for each."""

import re
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from .clients.base import Client
from .wire import Call, Json, Request, Response

# Every prompt carries a tag, which tells the main agent's requests from a subagent's.
TAG = re.compile(r"\[drive-agent:([\w.]+)\]")
TOKENS = 100


def prompt_for(agent: str) -> str:
    return f"Carry out the plan. [drive-agent:{agent}]"


class Player:
    """Reports once when the model is first asked, and then once after each step.

    A step is taken only when the client is waiting for it, so whoever supplies the steps can act
    between any two of them, with the client held in the middle of its turn.
    """

    def __init__(
        self, client: Client, steps: Iterable[Json], report: Callable[[Json], None]
    ) -> None:
        self.requests: list[Json] = []
        self._client = client
        self._latest = Request()
        self._results: dict[str, str] = {}
        self._seen: defaultdict[str, set[str]] = defaultdict(set)
        self._heard: defaultdict[str, list[str]] = defaultdict(list)
        self._agents = {"main": self._play("main", steps, report)}
        self._lock = threading.Lock()

    def answer(self, path: str, body: Json) -> Response | None:
        """The reply to a request; None if it is not for a model."""
        with self._lock:
            self.requests.append({"path": path, "body": body})
            request = self._client.parse(path, body)
            if request is None:
                return None
            tags = [tag for text in request.messages for tag in TAG.findall(text)]
            agent = next((tag for tag in reversed(tags) if tag in self._agents), "main")
            self._record(agent, request)
            reply: Call | str = f"Summary: {prompt_for(agent)}"
            tokens = TOKENS
            if request.is_turn:
                self._latest = request
                reply, tokens = next(self._agents[agent], ("done", TOKENS))
            return self._client.render(path, body, reply, tokens)

    def _play(
        self, agent: str, steps: Iterable[Json], report: Callable[[Json], None]
    ) -> Iterator[tuple[Call | str, int]]:
        report({"heard": self._take_heard(agent), "tools": self._latest.tools})
        for index, step in enumerate(steps):
            child, tokens = f"{agent}.{index}", step.get("tokens", TOKENS)
            nested: list[Json] = []
            if "subagent" in step:
                self._agents[child] = self._play(child, step["subagent"], nested.append)
            result = None
            if "say" in step:
                yield step["say"], tokens
            else:
                for call in self._calls(step, prompt_for(child)):
                    call.id = f"call{uuid.uuid4().hex[:16]}"  # unique even in a resumed session
                    yield call, tokens
                    result = self._results.get(call.id)
            report({"result": result, "heard": self._take_heard(agent), "steps": nested[1:]})

    def _calls(self, step: Json, subagent_prompt: str) -> list[Call]:
        if "tool" in step and "mcp" not in step:
            return [Call(step["tool"], step.get("args", {}))]
        return self._client.calls(step, self._latest, subagent_prompt)

    def _take_heard(self, agent: str) -> str:
        return "\n".join(self._heard.pop(agent, []))

    def _record(self, agent: str, request: Request) -> None:
        results = {id: text for id, text in request.results.items() if id not in self._results}
        messages = [text for text in request.messages if text not in self._seen[agent]]
        self._results |= results
        self._seen[agent].update(messages)
        self._heard[agent] += [*results.values(), *messages]
