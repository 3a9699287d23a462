"""Measures how quickly the dashboard answers, and how little it sends and spends.

Usage: python benches/dashboard.py target/release/cdml
Needs Linux, for the viewer's CPU time in /proc.
"""

import fcntl
import os
import pty
import random
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

END_OF_FRAME = b"\x1b[?2026l"
ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]| ")
ENDLESS = ["--learner", "net", "--epochs", "10000000", "--patience", "10000000"]


class Viewer:
    """The dashboard on a pseudo-terminal of 120×40, in its costliest colours."""

    def __init__(self, binary: Path, *arguments: str) -> None:
        self.terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            [binary, *arguments, "--theme", "dark"],
            stdin=far_end,
            stdout=far_end,
            start_new_session=True,
        )
        os.close(far_end)

    def read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self.terminal], [], [], max(seconds, 0))
        return os.read(self.terminal, 1 << 16) if ready else b""

    def wait_for(self, text: str, keys: str = "") -> float:
        """Seconds from the keys to the end of the frame that brings the text, or one of `a|b`."""
        while keys and self.read(0):
            pass
        began, seen, wanted = time.perf_counter(), b"", text.replace(" ", "").encode().split(b"|")
        os.write(self.terminal, keys.encode())
        while not any(one in ESCAPES.sub(b"", seen.rpartition(END_OF_FRAME)[0]) for one in wanted):
            if time.perf_counter() > began + 100:
                sys.exit(f"the dashboard never showed {text!r}")
            seen += self.read(1)
        return time.perf_counter() - began

    def watch(self, seconds: float) -> tuple[float, float]:
        """Bytes a second, and the share of a core."""
        began, spent, sent = time.perf_counter(), self.cpu_seconds(), 0
        while (left := began + seconds - time.perf_counter()) > 0:
            sent += len(self.read(left))
        return sent / seconds, (self.cpu_seconds() - spent) / seconds

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def hang_up(self) -> float:
        began = time.perf_counter()
        os.close(self.terminal)
        self.process.wait()
        return time.perf_counter() - began


def write_table(path: Path, rows: int, columns: int) -> None:
    """Normal noise, as up to 10,000 distinct rows repeated."""
    generator = random.Random(0)
    block = "".join(
        ",".join(f"{generator.gauss(0, 1):.4f}" for _ in range(columns)) + "\n"
        for _ in range(min(rows, 10_000))
    )
    with path.open("w") as file:
        file.write(",".join(f"x{index}" for index in range(columns)) + "\n")
        file.writelines([block] * max(rows // 10_000, 1))


def show(what: str, value: float, unit: str, target: str) -> None:
    print(f"{what:58}{value:9.1f} {unit:5} target {target}", flush=True)


def show_keys(what: str, viewer: Viewer, keys: list[tuple[str, str]]) -> None:
    waits = []
    for key, sign in keys * (200 // len(keys)):
        waits.append(viewer.wait_for(sign, key))
        viewer.watch(0.02)
    show(
        f"a key, 95th percentile, {what}",
        1e3 * statistics.quantiles(waits, n=20)[-1],
        "ms",
        "50",
    )


def large_tables(binary: Path, folder: Path) -> None:
    write_table(folder / "long.csv", 1_000_000, 50)
    # Its rows repeat, which is otherwise asked about.
    viewer = Viewer(binary, str(folder / "long.csv"), "-y", "x0", "-d", "x1", "--cluster", "none")
    viewer.wait_for("Reading")
    show(
        "first frame, while a million rows load",
        1e3 * (time.perf_counter() - viewer.began),
        "ms",
        "100",
    )
    viewer.wait_for("Ready")
    show(
        "first θ̂ after loading a million rows by 50",
        1e3 * viewer.wait_for("θ̂ =", "\r"),
        "ms",
        "1000",
    )
    viewer.wait_for("stopped", "s")
    viewer.hang_up()

    write_table(folder / "wide.csv", 500, 5000)
    viewer = Viewer(binary, str(folder / "wide.csv"), "-y", "x0", "-d", "x1")
    viewer.wait_for("5,000 columns")
    viewer.wait_for("x4999", "Gv" + "g" + "x" + "G")
    show_keys("among 5,000 named features", viewer, [("g", "outcome"), ("Gx", "x4999")])
    viewer.hang_up()


def sample(binary: Path) -> None:
    viewer = Viewer(binary, "sample:401k")
    viewer.wait_for("Ready")
    show("first θ̂ on the sample", 1e3 * viewer.wait_for("θ̂ =", "\r"), "ms", "100")
    viewer.wait_for("OLS")
    # The tab first trains the usual values.
    viewer.wait_for("[4", "4")
    viewer.watch(2)
    show("one more γ on the sample", 1e3 * viewer.wait_for("at γ = 0:", "\r7\r"), "ms", "50")
    for tab, name in [("3", "Fit"), ("6", "Runs")]:
        viewer.wait_for(f"[{tab}", tab)
        viewer.watch(1)
        sent, core = viewer.watch(5)
        show(f"sent when idle on {name}", sent, "B/s", "0")
        show(f"spent when idle on {name}", 100 * core, "%core", "1")
    viewer.hang_up()

    viewer = Viewer(binary, "sample:401k", *ENDLESS, "--folds", str(max(5, os.cpu_count() or 1)))
    viewer.wait_for("Ready")
    viewer.wait_for("θ̂ =", "\r")
    show("sent during a fit", viewer.watch(10)[0] / 1e3, "kB/s", "20")
    show_keys("while every core trains", viewer, [(tab, f"[{tab}") for tab in "1263"])
    show("from a hang-up to the viewer's end", 1e3 * viewer.hang_up(), "ms", "1000")


def main(binary: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("NO_COLOR", None)
        os.environ.update(CDML_HOME=folder, TERM="xterm", COLORTERM="truecolor", LC_ALL="C.UTF-8")
        try:
            large_tables(binary, Path(folder))
            sample(binary)
        finally:
            for run in "123":
                subprocess.run([binary, "remove", "--force", run], capture_output=True, check=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
