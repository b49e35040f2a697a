"""What the rig has to know about a client."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..wire import Call, Json, Request, Response

DUMMY_KEY = "dummy-key-for-the-mock-model"


@dataclass
class Client(ABC):
    program: ClassVar[str]  # from the folder that the clients are installed in
    node: ClassVar[str | None] = None  # likewise, if it needs a Node of its own
    setup: ClassVar[list[list[str]]] = []  # the arguments of commands that its user runs once

    repo: Path
    home: Path
    approve: bool  # false: leave permission prompts in place, with nobody to answer them

    @abstractmethod
    def launch(self, url: str, prompt: str) -> tuple[list[str], dict[str, str]]:
        """Trust the folder as its user would; return the arguments and environment of a run."""

    def interactive(self, args: list[str]) -> list[str]:
        """Prepare it for a terminal, and turn the arguments from `launch` into those for one."""
        return args[2:]  # all but the flag for a headless prompt, and that prompt

    @abstractmethod
    def calls(self, step: Json, request: Request, subagent_prompt: str) -> list[Call]:
        """Translate a step into the tool calls that a real model would make for it."""

    @abstractmethod
    def parse(self, path: str, body: Json) -> Request | None:
        """Read a model request; None if `path` is not the model endpoint."""

    @abstractmethod
    def render(self, path: str, body: Json, reply: Call | str, tokens: int) -> Response:
        """Encode the model's reply, reporting `tokens` of context in use."""


def merge_json(path: Path, settings: Json) -> None:
    """Add `settings` to a JSON file; what is there already wins."""

    def merge(ours: Json, theirs: Json) -> Json:
        both = {k for k in ours if isinstance(ours[k], dict) and isinstance(theirs.get(k), dict)}
        return ours | theirs | {k: merge(ours[k], theirs[k]) for k in both}

    path.parent.mkdir(parents=True, exist_ok=True)
    existing = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(merge(settings, existing), indent=2))
