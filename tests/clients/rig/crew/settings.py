"""What each client's user would have set and trusted, so that it works with no flag."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from ..clients.base import Client, merge_json
from ..sandbox import SetupError
from ..wire import Json

# It ends each line that the rig has put in Codex's config.
OURS = " # drive-crew"


def claude(client: Client, url: str) -> dict[str, str]:
    args, env = client.launch(url, "")
    client.interactive(args)
    allowed = ["Bash", "Edit", "Write"] if client.approve else []
    permissions = {"allow": allowed, "defaultMode": "default"}
    merge_json(client.home / ".claude/settings.json", {"permissions": permissions})
    return env | {"CLAUDE_CODE_MAX_RETRIES": "1"}


def codex(client: Client, url: str) -> dict[str, str]:
    config = client.home / ".codex/config.toml"
    earlier = config.read_text().splitlines() if config.exists() else []
    args, env = client.launch(url, "")
    client.interactive(args)
    ours = [line + OURS for line in config.read_text().splitlines()]
    config.write_text("\n".join([*ours, *(it for it in earlier if not it.endswith(OURS)), ""]))
    return env


def gemini(client: Client, url: str) -> dict[str, str]:
    _, env = client.launch(url, "")
    allowed = ["run_shell_command", "replace", "write_file"] if client.approve else []
    settings = {"tools": {"allowed": allowed}, "model": {"name": "gemini-2.5-pro"}}
    merge_json(client.home / ".gemini/settings.json", settings)
    return env


# Each returns what the client needs in its environment.
SETTLE: dict[str, Callable[[Client, str], dict[str, str]]] = {
    "claude": claude,
    "codex": codex,
    "gemini": gemini,
}


def trust_codex_hooks(program: Path, repo: Path, env: dict[str, str]) -> None:
    """Trust the hooks that Codex lists in `repo`, by its own keys and hashes, as `/hooks` does."""
    config = Path(env["HOME"]) / ".codex/config.toml"
    hashes = {hook["key"]: hook["currentHash"] for hook in _list_hooks(program, repo, env)}
    lines = [
        f"hooks.state.{json.dumps(key)}.trusted_hash={json.dumps(value)}{OURS}\n"
        for key, value in hashes.items()
    ]
    config.write_text("".join(lines) + config.read_text())


def _list_hooks(program: Path, repo: Path, env: dict[str, str]) -> list[Json]:
    hello = {"clientInfo": {"name": "drive-crew", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(repo)]}},
    ]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    command = [str(program), "app-server"]
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=quiet) as server:
        assert server.stdin and server.stdout
        server.stdin.write("".join(json.dumps(it) + "\n" for it in messages).encode())
        server.stdin.flush()
        for reply in map(json.loads, server.stdout):
            if reply.get("id") == 2:
                return [hook for folder in reply["result"]["data"] for hook in folder["hooks"]]
    raise SetupError("Codex did not list its hooks")
