"""How each client is launched, what its tools are called, and its model's wire format."""

from .base import Client
from .claude import Claude
from .codex import Codex
from .copilot import Copilot
from .gemini import Gemini
from .hermes import Hermes
from .openclaw import OpenClaw

CLIENTS: dict[str, type[Client]] = {
    "claude": Claude,
    "codex": Codex,
    "copilot": Copilot,
    "gemini": Gemini,
    "hermes": Hermes,
    "openclaw": OpenClaw,
}
