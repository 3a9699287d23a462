"""Runs a command for its time, its peak memory and the JSON that it prints."""

import json
import os
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: dict[str, Any]


def measure(command: list[str], home: Path) -> Measured:
    """Memory is the peak of the sum over the process and all that it starts, workers included."""
    began = time.perf_counter()
    environment = {**os.environ, "CDML_HOME": str(home)}
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    )
    finished, peak = threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            try:
                root = psutil.Process(process.pid)
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                pass

    threading.Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    finished.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed: {errors}")
    return Measured(time.perf_counter() - began, peak / 1e6, json.loads(output))


def fit(binary: str, table: Path, *flags: str, d: str = "d") -> Measured:
    """`cdml fit` of the columns y and d, with runs kept beside the table."""
    command = [binary, "fit", str(table), "-y", "y", "-d", d, "--json", *flags]
    return measure(command, table.parent / "home")
