#!/usr/bin/env python3
"""Plays Claude Code in a terminal: an input line, a dialog, and the hooks that go with them.

It notes what reaches it in $HOME/heard/ID. The prompt `ask COMMAND` puts up a dialog, which Escape
leaves with no hook; `work` keeps the turn going until a key comes; `crash` exits without a word.
"""

import json
import os
import subprocess
import sys
import termios
import tty
from pathlib import Path

resumed = [word.partition("=")[2] for word in sys.argv[1:2] if word.startswith("--resume=")]
CHAT = resumed[0] if resumed else f"chat-{os.getpid()}"
MARK = "\u276f"


def note(**entry: object) -> None:
    with (Path.home() / "heard" / CHAT).open("a") as file:
        file.write(json.dumps(entry) + "\n")


def hook(event: str, **fields: object) -> str:
    payload = {"session_id": CHAT, "cwd": str(Path.cwd()), "hook_event_name": event, **fields}
    env = os.environ | {"CLAUDE_PID": str(os.getpid())}
    command = ["signalbox", "--hook", "claude"]
    ran = subprocess.run(
        command, input=json.dumps(payload), env=env, text=True, capture_output=True
    )
    return ran.stdout


def draw(text: str) -> None:
    print("\x1b[2J\x1b[H" + text.replace("\n", "\r\n"), end="", flush=True)


def turn(prompt: str) -> None:
    draw("thinking")
    note(prompt=prompt.strip(), context=hook("UserPromptSubmit", prompt=prompt))
    word, _, rest = prompt.strip().partition(" ")
    if word == "crash":
        sys.exit()
    if word == "work":
        sys.stdin.read(1)
    if word == "ask":
        draw(f"Bash command\n\n  {rest}\n\nGo on?\n> 1. Yes\n  2. No")
        hook("PermissionRequest", tool_name="Bash", tool_input={"command": rest})
        while (key := sys.stdin.read(1)) == "o":
            draw("Bash command\n\n  something else\n\nGo on?\n> 1. Yes\n  2. No")
        note(key=key)
        if key == "\x1b":
            return
    draw(f"{MARK} ")
    hook("Stop", last_assistant_message=f"Did {prompt[:40]}")


def read_prompt() -> str:
    typed = ""
    while True:
        draft = typed.replace("\x1b[200~", "").replace("\x1b[201~", "")
        is_pasting = typed.count("\x1b[200~") > typed.count("\x1b[201~")
        if not is_pasting:
            draw(f"{MARK} {draft}")
        key = sys.stdin.read(1)
        if key == "\r" and not is_pasting:
            return draft
        typed = "" if key == "\x15" else typed + key


def main() -> None:
    note(arguments=sys.argv[1:], environment=dict(os.environ), dir=str(Path.cwd()))
    print("\x1b[?2004h", end="")
    hook("SessionStart", source="resume" if resumed else "startup")
    if "--" in sys.argv:
        turn(sys.argv[-1])
    while True:
        turn(read_prompt())


sys.stdin.reconfigure(newline="\n")
cooked = termios.tcgetattr(0)
tty.setraw(0)
try:
    main()
finally:
    print("\x1b[?2004l\x1b[2J\x1b[H", end="", flush=True)
    termios.tcsetattr(0, termios.TCSANOW, cooked)
