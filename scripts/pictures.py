"""Makes the pictures in assets/pictures from the real screen, by watching the demo in tmux.

Usage: python3 scripts/pictures.py [BINARY]. It needs tmux and the DejaVu Sans Mono font.
"""

import shlex
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from terminal import Terminal, running

ROOT = Path(__file__).resolve().parent.parent
SIZE = (120, 32)
FRAME_SECONDS = 1.2

# What to wait for, the keys to press then, what those bring up, and the picture to take of it.
TOUR: list[tuple[str, list[str], str, str | None]] = [
    ("asks to run", [], "$ python", "agents"),
    ("$ python", ["a"], "Allowed", None),
    ("One has finished", ["r"], "hunk 1 of 1", None),
    ("hunk 1 of 1", ["w", "w"], "hunk 1 of 2", None),
    ("hunk 1 of 2", ["Enter", "j", "m", "Say when it unlocks"], "Comment on", None),
    ("Comment on", ["Enter"], "» Say when", "review"),
    ("» Say when", ["M"], "1 comment:", None),
    ("Back in 1", ["1"], "was refused", None),
    ("was refused", [], "The agent's reason", "gate"),
    ("was refused", ["x", "1999 is right. Fix the code.", "Enter"], "Rejected", None),
    ("wants", [], "The held change", "collision"),
    ("The held change", ["a"], "Both are told", None),
    ("git stash would", ["4"], "Its lines, by author", "claims"),
    ("No parser can foresee", ["1"], "lost work", None),
    ("lost work", ["b"], "Restored", None),
    ("hands off", [], "What goes with it", "handoff"),
    ("What goes with it", ["a"], "Approved", None),
    ("Add a line", ["5"], "Handoffs", "runs"),
    ("Add a line", ["a"], "Approved", None),
    ("take lanes", ["1"], "Needs you", None),
    ("conflicts in", ["3"], "Conflict between", "lanes"),
    ("queue some work", ["5"], "dispatch is on", None),
    ("is on", [], "claude, ", "tasks"),
    ("That is the tour", ["1"], "Needs you", None),
]


def film_until(terminal: Terminal, text: str, frames: list[Image.Image]) -> None:
    last_frame = 0.0
    for _ in terminal.until(text):
        if time.monotonic() - last_frame > FRAME_SECONDS:
            frames.append(terminal.picture())
            last_frame = time.monotonic()


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target/release/signalbox")
    folder = ROOT / "assets/pictures"
    folder.mkdir(exist_ok=True)
    frames: list[Image.Image] = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(shlex.join([binary, "demo"]), f"{scratch}/tmux", *SIZE) as terminal,
    ):
        for cue, keys, result, name in TOUR:
            film_until(terminal, cue, frames)
            terminal.press(*keys)
            film_until(terminal, result, frames)
            time.sleep(FRAME_SECONDS / 2)
            frames += [terminal.picture()] * 2
            if name:
                frames[-1].save(folder / f"{name}.png", optimize=True)
        terminal.press("q")
    first, *rest = frames
    first.save(folder / "demo.gif", save_all=True, append_images=rest, duration=1000, loop=0)


if __name__ == "__main__":
    main()
