"""Writes .cargo/hook-order.ld, which has the linker put the functions of a hook call side by side.

Scattered through the binary, they cost each call some 40 more page faults. A list that is out of
date only gives back part of that gain.

Usage: python3 scripts/hook_order.py. It needs valgrind, and builds the binary with its symbols.
"""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/signalbox"
# A name that covers more code than this is a generic function, with instances for everything.
MOST_BYTES = 60_000


def without_hashes(symbol: str) -> str:
    """A pattern that still matches the symbol after a rebuild, in either of Rust's manglings."""
    return re.sub(r"Cs[0-9A-Za-z]+?_", "Cs*_", re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol))


def code_sizes() -> Counter[str]:
    sizes: Counter[str] = Counter()
    listing = subprocess.check_output(["nm", "--print-size", BINARY], text=True)
    for size, symbol in re.findall(r"^\w+ (\w+) [tT] (\S+)$", listing, re.MULTILINE):
        sizes[without_hashes(symbol)] += int(size, 16)
    return sizes


def functions_of(repo: Path, tool: str, tool_input: dict[str, str]) -> set[str]:
    """What both hooks of a call run, in Cursor's format and in Claude Code's."""
    trace, functions = repo.parent / "trace", set[str]()
    valgrind = ["valgrind", "-q", "--tool=callgrind", "--demangle=no"]
    valgrind.append(f"--callgrind-out-file={trace}")
    for runtime, events, fields in [
        ("cursor", ["preToolUse", "postToolUse"], {"conversation_id": "a"}),
        ("claude", ["PreToolUse", "PostToolUse"], {"session_id": "b"}),
    ]:
        call = fields | {"cwd": str(repo), "tool_input": tool_input}
        call["tool_name"] = "Bash" if (runtime, tool) == ("claude", "Shell") else tool
        # The first call registers the session, which later calls need not do.
        for attempt, tracer in enumerate([[], valgrind]):
            for event in events:
                payload = call | {"hook_event_name": event, "tool_use_id": f"{tool}{attempt}"}
                subprocess.run(
                    [*tracer, BINARY, "--hook", runtime],
                    input=json.dumps(payload).encode(),
                    env={"HOME": str(repo.parent), "PATH": os.environ["PATH"]},
                    stdout=subprocess.DEVNULL,
                    check=True,
                )
                if tracer:
                    functions.update(re.findall(r"fn=\(\d+\) ([^'\s]+)", trace.read_text()))
    return {without_hashes(function) for function in functions}


def main() -> None:
    build = ["cargo", "rustc", "--release", "--bin", "signalbox", "--", "-C", "strip=none"]
    subprocess.run(build, cwd=ROOT, check=True)
    sizes = code_sizes()
    unplaced = {name for name, size in sizes.items() if size < MOST_BYTES or name[-1] != "*"}
    lines = ["/* Written by scripts/hook_order.py. */", "SECTIONS { .text.hook : {"]
    with tempfile.TemporaryDirectory() as home:
        repo = Path(home, "repo")
        (repo / ".signalbox").mkdir(parents=True)
        (repo / ".signalbox/config.toml").write_text((ROOT / "assets/config.toml").read_text())
        (repo / "a.rs").write_text("fn before() {}\n")
        subprocess.run(["git", "init", "--quiet", repo], check=True)
        for tool, tool_input in [
            ("Write", {"file_path": "a.rs", "content": "fn after() {}\n"}),
            ("Read", {"file_path": "a.rs"}),
            ("Shell", {"command": "git log | head -3 && grep -rn 'fn' ."}),
        ]:
            used = functions_of(repo, tool, tool_input) & unplaced
            unplaced -= used
            lines += [f"/* {tool} */ *(", *(f".text.{name}" for name in sorted(used)), ")"]
    lines.append("} } INSERT BEFORE .text;\n")
    (ROOT / ".cargo/hook-order.ld").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
