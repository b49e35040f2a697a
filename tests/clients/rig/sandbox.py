"""Keeps a client off the network and away from the user's environment."""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from .wire import Json

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


class SetupError(Exception):
    """The client cannot be run, or not safely."""


def isolate(inside: bool) -> None:
    """Restart in a new network namespace; return only once loopback is all there is."""
    if not inside:
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
            raise SetupError("cannot create a network namespace, and runs no client without one")
        os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:], "--inside"])
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SetupError("the network namespace has more than loopback")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def base_env(home: Path, scratch: Path, node: Path | None) -> dict[str, str]:
    """The whole environment: nothing is inherited but the location of node."""
    found = node or shutil.which("node")
    if found is None:
        raise SetupError("node is not on PATH")
    for name in ("bin", "tmp"):
        (scratch / name).mkdir()
    (scratch / "bin/node").symlink_to(Path(found).resolve())
    return {
        "HOME": str(home),
        "TMPDIR": str(scratch / "tmp"),
        "PATH": f"{home}/bin:{scratch}/bin:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "NO_COLOR": "1",
    }


def run(command: list[str], cwd: Path, env: dict[str, str], timeout: float) -> Json:
    """Run the client to its end. The status is None if it ran out of time."""
    # A file rather than a pipe: a hook that outlives the client must not hold up the report.
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        status = None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = child.wait(timeout)
        finally:
            # Ask first: shell steps run in groups of their own, which only the client can end.
            for sig in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, sig)
                    child.wait(5)
        output.seek(0)
        return {"status": status, "output": output.read().decode(errors="replace")}
