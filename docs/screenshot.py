"""Makes docs/dashboard.png by running the real dashboard in tmux.

Usage: python docs/screenshot.py target/release/cdml
Needs tmux, Pillow and the DejaVu fonts.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

COLUMNS, ROWS = 154, 42
# The size of a cell and of the margin, in pixels.
WIDTH, HEIGHT, MARGIN = 12, 24, 14
BACKGROUND: Colour = (20, 24, 33)
NAMED: list[Colour] = [
    (0, 0, 0),
    (224, 108, 117),
    (152, 195, 121),
    (229, 192, 123),
    (97, 175, 239),
    (198, 120, 221),
    (86, 182, 194),
    (220, 223, 228),
]
FONTS = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", 20) for face in ("", "-Bold")]
FALLBACK = ImageFont.truetype("DejaVuSans-Bold.ttf", 20)


@dataclass(frozen=True)
class Pen:
    ink: Colour = NAMED[7]
    paper: Colour = BACKGROUND
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, codes: list[int]) -> "Pen":
        """The pen after one SGR sequence."""
        match codes:
            case []:
                return self
            case [38, 2, red, green, blue, *rest]:
                return replace(self, ink=(red, green, blue)).after(rest)
            case [48, 2, red, green, blue, *rest]:
                return replace(self, paper=(red, green, blue)).after(rest)
        pens = {
            0: Pen(),
            1: replace(self, bold=True),
            2: replace(self, dim=True),
            7: replace(self, reverse=True),
            39: replace(self, ink=Pen.ink),
            49: replace(self, paper=Pen.paper),
        } | {30 + index: replace(self, ink=ink) for index, ink in enumerate(NAMED)}
        return pens.get(codes[0], self).after(codes[1:])

    def colours(self) -> tuple[Colour, Colour]:
        red, green, blue = ((a + b) // 2 for a, b in zip(self.ink, self.paper, strict=True))
        ink = (red, green, blue) if self.dim else self.ink
        return (self.paper, ink) if self.reverse else (ink, self.paper)


def cells(capture: str) -> Iterator[tuple[int, int, str, Pen]]:
    pen = Pen()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, text in re.findall("\x1b\\[([0-9;]*)m|(.[\u0300-\u036f]?)", line):
            if text:
                yield column, row, text, pen
                column += 2 if unicodedata.east_asian_width(text[0]) == "W" else 1
            else:
                pen = pen.after([int(code or 0) for code in codes.split(";")])


def draw_glyph(draw: ImageDraw.ImageDraw, x: int, y: int, text: str, pen: Pen) -> None:
    """Draws braille and blocks as shapes that fill the cell, as terminals do."""
    ink, code = pen.colours()[0], ord(text[0])
    if 0x2800 <= code <= 0x28FF:
        dots = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
        for bit, (across, down) in enumerate(dots):
            left, top = x + 1 + across * WIDTH // 2, y + 1 + down * HEIGHT // 4
            if code >> bit & 1:
                draw.ellipse((left, top, left + 3, top + 3), ink)
    elif 0x2581 <= code <= 0x2588:
        top = y + HEIGHT - (code - 0x2580) * HEIGHT // 8
        draw.rectangle((x, top, x + WIDTH - 1, y + HEIGHT - 1), ink)
    else:
        draw.text((x, y), text[0], ink, FALLBACK if text == "ℓ" else FONTS[pen.bold])
        if text[1:]:
            draw.text((x, y - 4), "\u02c6", ink, FONTS[pen.bold])


def picture(capture: str) -> Image.Image:
    found = list(cells(capture))
    columns, rows = (max(cell[0] for cell in found) + 1, found[-1][1] + 1)
    size = (columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, found[0][3].paper)
    draw = ImageDraw.Draw(image)
    placed = [(MARGIN + c * WIDTH, MARGIN + r * HEIGHT, t, pen) for c, r, t, pen in found]
    for x, y, _, pen in placed:
        draw.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), pen.colours()[1])
    for cell in placed:
        draw_glyph(draw, *cell)
    return image


def main(binary: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"CDML_HOME": folder, "LC_ALL": "C.UTF-8"}

        def tmux(*arguments: str) -> str:
            command = [
                "tmux",
                "-u",
                "-f",
                os.devnull,
                "-S",
                f"{folder}/tmux",
                *arguments,
            ]
            return subprocess.check_output(command, env=environment, text=True)

        def wait_for(text: str) -> None:
            deadline = time.monotonic() + 120
            while text not in (screen := tmux("capture-pane", "-p")):
                if time.monotonic() > deadline:
                    sys.exit(f"the dashboard never showed {text!r}:\n{screen}")
                time.sleep(0.05)

        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        colours = ["env", "-u", "NO_COLOR", "COLORTERM=truecolor"]
        tmux("new-session", "-d", *size, *colours, str(binary), "--theme", "dark")
        try:
            for sign in ("Open a table", "Ready"):
                wait_for(sign)
                tmux("send-keys", "Enter")
            wait_for("e export")
            capture = tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")
    picture(capture).save(Path(__file__).with_name("dashboard.png"), optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
