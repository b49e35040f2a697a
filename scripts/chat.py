"""Plays a Claude Code chat against the hook, in a scratch clone of a repository."""

import json
import os
import shlex
import shutil
import subprocess
import uuid
from pathlib import Path
from typing import Any

# A path with its new text, or with None if the file goes.
Write = tuple[str, str | None]


class Clone:
    """A copy that Signalbox guards, with a home folder of its own."""

    def __init__(self, source: Path, scratch: Path, binary: Path) -> None:
        self.root = scratch / "repo"
        self.binary = binary
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.root.mkdir()
        self.git("clone", "--quiet", "--shared", "--template=", str(source), ".")
        (self.root / ".signalbox").mkdir()
        (self.root / ".signalbox/config.toml").touch()
        (self.root / ".git/info").mkdir()
        (self.root / ".git/info/exclude").write_text("/.signalbox\n")

    def run(self, *command: str | Path, stdin: bytes = b"") -> bytes:
        return subprocess.run(
            command,
            cwd=self.root,
            env=self.environment,
            input=stdin,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout

    def git(self, *arguments: str) -> str:
        return self.run("git", *arguments).decode(errors="surrogateescape")

    def reset(self, commit: str) -> None:
        """Leaves `commit` checked out, and nothing on record."""
        shutil.rmtree(self.root / ".git/signalbox", ignore_errors=True)
        self.git("reset", "--quiet", "--hard", commit)


class Chat:
    """One turn. It goes on after a refusal, without the write that was refused."""

    def __init__(self, clone: Clone, prompt: str) -> None:
        self.clone = clone
        self.session = str(uuid.uuid4())
        self.refusals: list[str] = []
        self.hook("UserPromptSubmit", prompt=prompt)

    def write(self, path: str, text: str | None) -> None:
        file = self.clone.root / path
        if text is None:
            call = tool_call("Bash", command=f"rm {shlex.quote(path)}")
        else:
            call = tool_call("Write", file_path=str(file), content=text)
        if not self.hook("PreToolUse", **call):
            return
        if text is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        self.hook("PostToolUse", **call, tool_response={})

    def stop(self) -> None:
        self.hook("Stop", stop_hook_active=False)

    def commit(self) -> bool:
        """Whether the hook lets the turn's writes be committed."""
        if not self.clone.git("add", "--all", "--verbose"):
            return False
        call = tool_call("Bash", command="git commit -m 'Make the change that was asked for'")
        is_allowed = self.hook("PreToolUse", **call)
        faults = self.clone.root / ".git/signalbox/faults.log"
        # A fault lets a call through, which would count as a pass.
        if faults.exists():
            raise RuntimeError(faults.read_text())
        return is_allowed

    def hook(self, event: str, **fields: Any) -> bool:
        """Whether the hook lets the chat go on."""
        payload = {
            "session_id": self.session,
            "transcript_path": f"/.claude/projects/repo/{self.session}.jsonl",
            "cwd": str(self.clone.root),
            "hook_event_name": event,
            **fields,
        }
        stdin = json.dumps(payload).encode()
        printed = self.clone.run(self.clone.binary, "--hook", "claude", stdin=stdin)
        reply = json.loads(printed or "{}")
        specific = reply.get("hookSpecificOutput", {})
        if specific.get("permissionDecision") in ("deny", "ask"):
            self.refusals.append(specific["permissionDecisionReason"])
        elif reply.get("decision") == "block":
            self.refusals.append(reply["reason"])
        else:
            return True
        return False


def tool_call(tool: str, **tool_input: str) -> dict[str, Any]:
    return {"tool_name": tool, "tool_input": tool_input, "tool_use_id": str(uuid.uuid4())}
