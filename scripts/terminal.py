"""Runs a program in tmux, and draws what it shows as a picture."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

FONT_SIZE = 16
CELL = (10, 20)
MARGIN = 12
SHADES = 8
PATIENCE_SECONDS = 120
NAMES = ["red", "green", "brown", "blue", "magenta", "cyan"]


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    colours: tuple[str, ...]


DARK = Theme(
    "#16181d", "#d7dae0", ("#ef6b73", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2")
)
LIGHT = Theme(
    "#fafafa", "#24292f", ("#cf222e", "#116329", "#9a6700", "#0969da", "#8250df", "#1b7c83")
)


@dataclass(frozen=True)
class Terminal:
    socket: str

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def until(self, text: str) -> Iterator[None]:
        """Yields again and again until `text` is on the screen."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in (screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"never saw {text!r} on:\n{screen}")
            yield
            time.sleep(0.05)

    def picture(self, theme: Theme = DARK) -> Image.Image:
        columns, rows = map(int, self.tmux("display", "-p", "#{pane_width} #{pane_height}").split())
        return draw(self.tmux("capture-pane", "-peN"), columns, rows, theme)


@contextmanager
def running(command: str, socket: str, columns: int, rows: int) -> Iterator[Terminal]:
    terminal = Terminal(socket)
    terminal.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), command)
    try:
        yield terminal
    finally:
        with suppress(subprocess.CalledProcessError):
            terminal.tmux("kill-server")


class FaintScreen(pyte.Screen):
    """pyte has no faint text, so italics, which Signalbox never uses, stand in for it."""

    def select_graphic_rendition(self, *attrs: int, private: bool = False) -> None:
        is_colour = attrs[:1] in [(38,), (48,)]
        stand_ins = {2: [3], 22: [22, 23]}
        mapped = attrs if is_colour else [new for old in attrs for new in stand_ins.get(old, [old])]
        super().select_graphic_rendition(*mapped)


def draw(capture: str, columns: int, rows: int, theme: Theme) -> Image.Image:
    screen = FaintScreen(columns, rows)
    pyte.Stream(screen).feed(capture.removesuffix("\n").replace("\n", "\r\n"))
    fonts = [
        ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ["", "-Bold"]
    ]
    lines = ImageFont.truetype("DejaVuSansMono.ttf", FONT_SIZE + 1)
    # The first 256-colour entries are the named colours, and reach pyte as xterm's values.
    palette = dict(zip([*NAMES, *pyte.graphics.FG_BG_256[1:7]], theme.colours * 2, strict=True))
    image = Image.new(
        "RGB", (columns * CELL[0] + 2 * MARGIN, rows * CELL[1] + 2 * MARGIN), theme.paper
    )
    pen = ImageDraw.Draw(image)
    for row in range(rows):
        for column in range(columns):
            cell = screen.buffer[row][column]
            ink, paper = (
                ImageColor.getrgb(it) for it in [palette.get(cell.fg, theme.ink), theme.paper]
            )
            left, top = MARGIN + column * CELL[0], MARGIN + row * CELL[1]
            if cell.reverse:
                ink, paper = paper, ink
                pen.rectangle((left, top, left + CELL[0], top + CELL[1] - 1), fill=paper)
            shade = (
                tuple((a + b) // 2 for a, b in zip(ink, paper, strict=True))
                if cell.italics
                else ink
            )
            font = lines if "─" <= cell.data <= "╿" else fonts[cell.bold]
            pen.text((left, top), cell.data, font=font, fill=shade)
    return image.quantize(palette=shades(theme), dither=Image.Dither.NONE)


def shades(theme: Theme) -> Image.Image:
    """Each colour fading into the paper. A palette chosen by frequency loses the rare colours."""
    paper = ImageColor.getrgb(theme.paper)
    holder = Image.new("P", (1, 1))
    holder.putpalette(
        [
            start + (end - start) * step // SHADES
            for colour in [theme.ink, *theme.colours]
            for step in range(SHADES + 1)
            for start, end in zip(paper, ImageColor.getrgb(colour), strict=True)
        ]
    )
    return holder
