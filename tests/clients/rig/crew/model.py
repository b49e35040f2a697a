"""A scripted model for many chats at once. Each plays the steps of the tag in its prompt."""

import dataclasses
import re
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from ..clients.base import Client
from ..player import TAG, TOKENS
from ..server import HttpError
from ..wire import Call, Json, Request, Response

# From a run's headline to its instructions.
BRIEFING = re.compile(r"^Run \d+ .+\n(?:.+\n){1,2}Work in (?P<lane>/.+)\n.+", re.MULTILINE)


class Model:
    """A chat is known by the last call that it was given, so one that dies holds up no other."""

    def __init__(self, client: Client, script: dict[str, list[Json]]) -> None:
        self._client = client
        self._script = script
        self._after: dict[str, Iterator[Call | str]] = {}
        self._lock = threading.Lock()

    def answer(self, path: str, body: Json) -> Response | None:
        """The reply to a request; None if it is not for a model."""
        request = self._client.parse(path, body)
        if request is None:
            return None
        with self._lock:
            reply = self._next_reply(request) if request.is_turn else "done"
        return self._client.render(path, body, reply, TOKENS)

    def _next_reply(self, request: Request) -> Call | str:
        last = next(reversed(request.results), None)
        replies = self._play(request) if last is None else self._after.get(last, iter(()))
        reply = next(replies, "done")
        if isinstance(reply, Call):
            reply.id = f"call{uuid.uuid4().hex[:16]}"
            self._after[reply.id] = replies
        return reply

    def _play(self, opening: Request) -> Iterator[Call | str]:
        text = "\n".join(opening.messages)
        # What a hook adds can name other chats' tasks, so only the briefing counts.
        briefing = BRIEFING.search(text)
        lane = Path(briefing["lane"]) if briefing else self._client.repo
        client = dataclasses.replace(self._client, repo=lane)
        for step in self._script[TAG.findall(briefing[0] if briefing else text)[0]]:
            if "status" in step:
                raise HttpError(step["status"], step["body"])
            yield from [step["say"]] if "say" in step else client.calls(step, opening, "")
