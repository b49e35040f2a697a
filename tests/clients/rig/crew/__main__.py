"""Run a command offline, with Claude Code, Codex and Gemini CLI on its PATH and a scripted model.

The clients get no flag: they have only what their user could have put in their settings.
Exits as the command does, or with 2 if the run could not be set up.
"""

import argparse
import json
import os
import pwd
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from ..clients import CLIENTS
from ..sandbox import SetupError, base_env, isolate
from ..server import serve
from .model import Model
from .settings import SETTLE, trust_codex_hooks


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="drive-crew", description=__doc__)
    add = parser.add_argument
    add("--clients", required=True, type=Path, metavar="DIR", help="where `install` put them")
    add("--home", required=True, type=Path, metavar="DIR", help="their HOME; bin/ there is on PATH")
    add("--script", required=True, type=Path, metavar="FILE", help="the steps for each tag")
    add("--run", required=True, metavar="LINE", help="the shell line, run in the current folder")
    add("--ask", action="store_true", help="allow the clients no tool beforehand")
    add("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.home.resolve() == Path(pwd.getpwuid(os.getuid()).pw_dir).resolve():
        parser.error("--home must not be your real home directory")
    return args


def put_on_path(program: Path, home: Path, folder: Path) -> None:
    """Each run of it adds its name and pid to `~/started`."""
    if not program.exists():
        raise SetupError(f"{program} is missing; run tests/clients/install")
    note = f"echo {program.name} $$ >> {shlex.quote(str(home / 'started'))}"
    wrapper = folder / program.name
    wrapper.write_text(f'#!/bin/sh\n{note}\nexec {shlex.quote(str(program))} "$@"\n')
    wrapper.chmod(0o755)


def main() -> int:
    args = parse_args()
    isolate(args.inside)
    home, repo, installed = args.home.resolve(), Path.cwd(), args.clients.resolve()
    script = json.loads(args.script.read_text())
    # A client whose shell logs in gets the system's PATH back.
    (home / ".profile").write_text('PATH="$HOME/bin:$PATH"\n')
    with tempfile.TemporaryDirectory(prefix="drive-crew-", ignore_cleanup_errors=True) as scratch:
        env = base_env(home, Path(scratch), None)
        for name, settle in SETTLE.items():
            client = CLIENTS[name](repo, home, approve=not args.ask)
            env |= settle(client, serve(Model(client, script).answer))
            put_on_path(installed / client.program, home, Path(scratch) / "bin")
        trust_codex_hooks(installed / CLIENTS["codex"].program, repo, env)
        return subprocess.run(["sh", "-c", args.run], env=env).returncode


try:
    sys.exit(main())
except SetupError as error:
    print(f"drive-crew: {error}", file=sys.stderr)
    sys.exit(2)
