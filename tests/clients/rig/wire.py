"""A model's requests and replies, whatever their wire format."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
# One JSON body, or a stream of server-sent events.
Response = Json | list[Json]


@dataclass
class Call:
    """One tool call in a client's own vocabulary. A string `args` is a free-form input."""

    name: str
    args: Json | str
    namespace: str | None = None
    id: str = ""


@dataclass
class Request:
    """What one model request says."""

    messages: list[str] = field(default_factory=list)  # neither the model's words nor results
    results: dict[str, str] = field(default_factory=dict)  # by call id
    tools: list[str] = field(default_factory=list)
    is_turn: bool = True  # false for side requests: titles, summaries, classifiers


def texts(content: Any) -> list[str]:
    """The text in a string or a list of content blocks."""
    if isinstance(content, str):
        return [content]
    keys = ("text", "encrypted_content")  # Codex passes a subagent's task in the second
    return [block[key] for block in content or [] for key in keys if key in block]
