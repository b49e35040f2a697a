"""How each client is launched, what its tools are called, and its model's wire format."""

from .base import Client
from .claude import Claude
from .codex import Codex
from .copilot import Copilot
from .gemini import Gemini
from .hermes import Hermes
from .openclaw import OpenClaw
from .opencode import OpenCode
from .pi import Pi
from .qwen import Qwen

CLIENTS: dict[str, type[Client]] = {
    "claude": Claude,
    "codex": Codex,
    "copilot": Copilot,
    "gemini": Gemini,
    "hermes": Hermes,
    "openclaw": OpenClaw,
    "opencode": OpenCode,
    "pi": Pi,
    "qwen": Qwen,
}
