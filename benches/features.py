"""Times every feature on a small, a long and a wide table, and on one with a large category.

Usage: benches/run features [--only TABLE...] [--also [library] [dashboard]]
Each time is one round. The estimate stands beside it, and the true effect is 1.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import designs
import ours
from dashboard import Viewer

ROOT = Path(__file__).parents[1]
# Rows, numeric features, and the levels of one category.
TABLES = {
    "small": (2_000, 10, 6),
    "long": (100_000, 20, 6),
    "wide": (4_000, 2_000, 6),
    "levels": (100_000, 10, 1_000),
}
FITS = {
    "default": "",
    "net": "--learner net",
    "linear": "--learner linear",
    "lasso": "--learner lasso",
    "boost": "--learner boost",
    "forest": "--learner forest",
    "ate": "--model ate",
    "att": "--model att",
    "ate, linear": "--model ate --learner linear",
    "pliv": "--model pliv -z z",
    "late": "--model late -z z",
    "2 repeats": "--repeats 2",
    "clusters, weights, groups": "--cluster site --weights weight --groups x0",
    "sensitivity benchmark": "--benchmark x0",
}
WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "csv.gz": lambda table, path: table.to_csv(path, index=False, compression="gzip"),
    "parquet": lambda table, path: table.to_parquet(path),
    "arrow": lambda table, path: table.to_feather(path),
    "dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
}
ROLES = ["-y", "y", "-d", "d", "-x", "x*,kind"]
TABS = "1234567"


def draw(rows: int, columns: int, levels: int) -> pd.DataFrame:
    """A binary treatment, with an instrument, that curves and a category confound."""
    rng = np.random.default_rng(columns + levels)
    x, kind = designs.correlated(rng, rows, columns, 0.1), rng.integers(0, levels, rows)
    shift, z = rng.standard_normal(levels)[kind], rng.random(rows) < 0.5
    cause = np.sin(2 * x[:, 0]) + 0.5 * x[:, 1] + 0.5 * shift
    d = rng.random(rows) < designs.logistic(cause + 2 * z - 1)
    y = d + cause + x[:, 2] * x[:, 3] + np.abs(x[:, 4]) + rng.standard_normal(rows)
    return designs.frame(x.round(5)).assign(
        kind=[f"k{level}" for level in kind],
        y=y.round(5),
        d=d.astype(int),
        z=z.astype(int),
        site=rng.integers(0, 200, rows),
        weight=rng.uniform(0.5, 2, rows).round(3),
    )


def timed(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def in_library(spec: Path) -> float:
    command = ["cargo", "bench", "--quiet", "--bench", "library", "--", str(spec)]
    return float(json.loads(subprocess.check_output(command, cwd=ROOT))["seconds"])


def in_dashboard(binary: Path, spec: Path) -> tuple[float, float]:
    """Seconds from its start to the finished fit, and for the slowest tab to appear after that."""
    viewer = Viewer(binary, "--spec", str(spec))
    viewer.wait_for("Ready")
    # Only changed cells are sent, so any one sign of the result may arrive in pieces.
    viewer.wait_for("raw gap|OLS|confounder would", "\r")
    seconds = time.perf_counter() - viewer.began
    slowest = max(viewer.wait_for(f"[{tab}", tab) for tab in TABS)
    viewer.hang_up()
    return seconds, slowest


def time_fits(binary: Path, table: Path, interfaces: list[str]) -> None:
    for name, flags in FITS.items():
        command = [str(binary), "fit", str(table), *ROLES, *flags.split(), "--json"]
        fit, spec = ours.measure(command, table.parent), table.with_suffix(".toml")
        line = f"  {name:<27}{fit.output['theta']:6.3f} {fit.megabytes:5.0f} MB"
        line += f"   command {fit.seconds:6.2f} s"
        timed(binary, "export", fit.output["run"], "-o", spec, "--force")
        if "library" in interfaces:
            line += f"   library {in_library(spec):6.2f} s"
        if "dashboard" in interfaces:
            seconds, tab = in_dashboard(binary, spec)
            line += f"   dashboard {seconds:6.2f} s, slowest tab {1e3 * tab:3.0f} ms"
        print(line, flush=True)


def time_the_rest(binary: Path, table: pd.DataFrame, path: Path) -> None:
    """Run 1 is the default fit. A reader's time includes a linear fit on one feature."""
    commands: dict[str, list[str | Path]] = {"one more γ": ["gamma", "1", "2"]}
    for kind in "json", "csv", "markdown", "latex", "html", "spec":
        commands[f"export {kind}"] = ["export", "1", "--format", kind]
    commands["predictions"] = ["attach", "1", "--predictions", path.with_suffix(".out")]
    commands["simulate, 2 trials"] = ["simulate", path, *ROLES, "--trials", "2"]
    for extension, write in WRITERS.items():
        copy = path.with_name(f"copy.{extension}")
        write(table, copy)
        commands[f"read {extension}"] = ["fit", copy, *ROLES[:4], "-x", "x0", "--learner", "linear"]
    for name, command in commands.items():
        print(f"  {name:<42}   command {timed(binary, *command):6.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    others = ["library", "dashboard"]
    parser.add_argument("--also", nargs="*", choices=others, default=others)
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(CDML_HOME=folder, TERM="xterm", LC_ALL="C.UTF-8")
            table, path = draw(*TABLES[name]), Path(folder) / "table.parquet"
            table.to_parquet(path)
            print(f"\n{name}: {len(table):,} rows by {table.shape[1]:,}")
            time_fits(arguments.binary, path, arguments.also)
            time_the_rest(arguments.binary, table, path)
