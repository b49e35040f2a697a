"""A private tmux server inside the sandbox, in which clients run as they do for a person."""

import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path


def serve_panes(
    socket: Path,
    command: list[str],
    cwd: Path,
    env: dict[str, str],
    timeout: float,
    ready: Callable[[], None],
) -> None:
    """Keep the server up until it is killed. In its panes, the client's name runs `command`."""
    wrapper = Path(env["TMPDIR"]).parent / "bin" / Path(command[0]).name
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    wrapper.chmod(0o755)
    env = {name: value for name, value in env.items() if name != "NO_COLOR"}
    tmux = ["tmux", "-f", "/dev/null", "-S", str(socket)]
    try:
        start = [*tmux, "new-session", "-d", "-x", "120", "-y", "40", "sh"]
        subprocess.run(start, cwd=cwd, env=env, stdin=subprocess.DEVNULL, check=True)
        ready()
        subprocess.run([*tmux, "wait-for", "end"], stdin=subprocess.DEVNULL, timeout=timeout)
    finally:
        subprocess.run([*tmux, "kill-server"], stderr=subprocess.DEVNULL)
