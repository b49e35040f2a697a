"""Run a real agent client in a repository, offline, with steps from stdin in place of its model.

Exits 0 if the client exited 0, 1 if it did not, and 2 if the run could not be set up.
"""

import argparse
import json
import os
import pwd
import signal
import sys
import tempfile
from pathlib import Path

from .clients import CLIENTS
from .panes import serve_panes
from .player import Player, prompt_for
from .sandbox import SetupError, base_env, isolate, run
from .server import serve
from .wire import Json


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="drive-agent", description=__doc__)
    add = parser.add_argument
    add("--client", required=True, choices=CLIENTS)
    add("--clients", required=True, type=Path, metavar="DIR", help="where `install` put them")
    add("--repo", required=True, type=Path, metavar="DIR", help="where the client starts")
    add("--home", required=True, type=Path, metavar="DIR", help="its HOME; bin/ there is on PATH")
    add("--ask", action="store_true", help="keep permission prompts, with nobody to say yes")
    add("--arg", action="append", default=[], help="extra client argument, as --arg=--flag")
    add("--timeout", type=float, default=600, metavar="SECONDS")
    add("--dump", type=Path, metavar="FILE", help="save the raw model requests here")
    add("--tmux", type=Path, metavar="SOCKET", help="serve panes there, and start no client")
    add("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    for folder in (args.clients, args.repo, args.home):
        if not folder.is_dir():
            parser.error(f"{folder} is not a directory")
    if args.home.resolve() == Path(pwd.getpwuid(os.getuid()).pw_dir).resolve():
        parser.error("--home must not be your real home directory")
    return args


def report(line: Json) -> None:
    print(json.dumps(line), flush=True)


def main() -> int:
    args = parse_args()
    isolate(args.inside)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the client is cleaned up
    home, repo = args.home.resolve(), args.repo.resolve()
    client = CLIENTS[args.client](repo, home, approve=not args.ask)
    program = args.clients.resolve() / client.program
    if not program.exists():
        raise SetupError(f"{program} is missing; run tests/clients/install")

    # Unbuffered, since a thread that waits in a buffered read stops Python from exiting.
    steps = map(json.loads, os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False))
    player = Player(client, steps, report)
    # A client whose shell logs in gets the system's PATH back.
    (home / ".profile").write_text('PATH="$HOME/bin:$PATH"\n')
    client_args, client_env = client.launch(serve(player.answer), prompt_for("main"))
    with tempfile.TemporaryDirectory(prefix="drive-agent-", ignore_cleanup_errors=True) as scratch:
        node = args.clients / client.node if client.node else None
        env = base_env(home, Path(scratch), node) | client_env
        for command in client.setup:
            outcome = run([str(program), *command], repo, env, args.timeout)
            if outcome["status"] != 0:
                raise SetupError(f"`{' '.join(command)}` failed: {outcome['output']}")
        if args.tmux:
            command = [str(program), *client.interactive(client_args), *args.arg]
            serve_panes(args.tmux, command, repo, env, args.timeout, lambda: report({"heard": ""}))
            return 0
        outcome = run([str(program), *client_args, *args.arg], repo, env, args.timeout)
    if args.dump:
        args.dump.write_text(json.dumps(player.requests, indent=2))
    report({"exit": outcome})
    return 0 if outcome["status"] == 0 else 1


try:
    sys.exit(main())
except SetupError as error:
    print(f"drive-agent: {error}", file=sys.stderr)
    sys.exit(2)
