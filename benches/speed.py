"""Times cdml and its peers side by side, on the same cores, in interleaved rounds.

cdml's times are for the whole command. A peer's leave out starting Python and its imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import designs
import ours
from ours import Measured

ROOT = Path(__file__).parents[1]
PENSION_FEATURES = ["age", "inc", "educ", "fsize", "marr", "twoearn", "db", "pira", "hown"]
WAVES_EFFECT = 2
Side = Callable[[], Measured]


def run_peer(path: str, learner: str) -> None:
    """The body of a peer's own process, so that its peak memory is its own."""
    import peers

    if learner == "paper":
        peers.torch_step_microseconds(8, [2])
    began = time.perf_counter()
    table = pd.read_parquet(path)
    cores = len(os.sched_getaffinity(0))
    theta = (
        peers.torch_paper(table)
        if learner == "paper"
        else peers.double_ml(table, learner, cores)[0]
    )
    print(json.dumps({"theta": theta, "seconds": time.perf_counter() - began}))


def peer(table: Path, learner: str) -> Measured:
    whole = ours.measure([sys.executable, __file__, "--peer", str(table), learner], table.parent)
    return Measured(whole.output["seconds"], whole.megabytes, whole.output)


@dataclass(frozen=True)
class Bench:
    binary: str
    folder: Path
    rounds: int

    def table(self, rows: int, columns: int) -> Path:
        path = self.folder / f"{rows}x{columns}.parquet"
        if not path.exists():
            designs.waves(np.random.default_rng(rows), rows, columns).table.to_parquet(path)
        return path

    def fit(self, table: Path, *flags: str) -> Side:
        return partial(ours.fit, self.binary, table, *flags)

    def race(self, title: str, sides: dict[str, Side], truth: float | None = None) -> None:
        """Prints each side, and how many times faster it is than the last."""
        rounds = [[side() for side in sides.values()] for _ in range(self.rounds)]
        seconds = [median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)]
        print(f"\n{title}")
        for name, own, run in zip(sides, seconds, rounds[0], strict=True):
            theta = run.output["theta"]
            found = f"estimate {theta:.6g}" if truth is None else f"error {theta - truth:+.4f}"
            ratio = seconds[-1] / own
            print(
                f"  {name:<22}{own:9.3f} s {ratio:7.2f}x {run.megabytes:7.0f} MB   {found}",
                flush=True,
            )

    def step(self) -> None:
        import peers

        command = ["cargo", "bench", "--quiet", "--bench", "step"]
        environment = {**os.environ, "RAYON_NUM_THREADS": "1"}
        print("\nOne training step, in microseconds")
        for line in subprocess.check_output(command, cwd=ROOT, env=environment).splitlines():
            own = json.loads(line)
            torch = peers.torch_step_microseconds(own["rows"], own["widths"])
            print(
                f"  {own['rows']} rows, {own['widths']}: fused {own['fused']},"
                f" PyTorch {torch:.0f} ({torch / own['fused']:.1f}x),"
                f" candle {own['autograd']} ({own['autograd_over_fused']}x),"
                f" {own['gemm'] / own['fused']:.0%} of gemm's rate"
            )

    def paper(self) -> None:
        table = self.table(2000, 10)
        own = self.fit(table, "--preset", "paper", "--threads", "1")
        sides: dict[str, Side] = {"cdml": own, "PyTorch": partial(peer, table, "paper")}
        self.race("The paper's procedure on one core", sides, WAVES_EFFECT)

    def pension(self) -> None:
        source, table = ROOT.parent / "shared/data/pension.csv", self.folder / "pension.parquet"
        if not source.exists():
            print(f"\nThe 401(k) comparison is skipped: it needs {source}")
            return
        rows = pd.read_csv(source)
        rows[PENSION_FEATURES].assign(y=rows.net_tfa, d=rows.e401).to_parquet(table)
        forest = partial(peer, table, "forest")
        self.race("The 401(k) table", {"cdml": self.fit(table), "DoubleML forest": forest})

    def learners(self) -> None:
        for rows in 10_000, 100_000:
            table = self.table(rows, 20)
            for own, other in ("lasso", "lasso"), ("forest", "forest"), ("boost", "lightgbm"):
                sides = {f"cdml {own}": self.fit(table, "--learner", own)}
                sides[f"DoubleML {other}"] = partial(peer, table, other)
                self.race(f"{rows:,} rows by 20", sides, WAVES_EFFECT)

    def million(self) -> None:
        table = self.table(1_000_000, 50)
        sides = {"cdml net": self.fit(table, "--learner", "net"), "cdml": self.fit(table)}
        sides["DoubleML lightgbm"] = partial(peer, table, "lightgbm")
        self.race("A million rows by 50", sides, WAVES_EFFECT)

    def gamma(self) -> None:
        for source in (
            ["--spec", str(ROOT / "sample_data/401k.toml")],
            [str(self.table(100_000, 20)), "-y", "y", "-d", "d"],
        ):
            whole = partial(
                ours.measure, [self.binary, "fit", *source, "--json"], self.folder / "home"
            )
            runs = [str(whole().output["run"]) for _ in range(self.rounds)]

            def what_if(runs: list[str] = runs) -> Measured:
                command = [self.binary, "gamma", runs.pop(), "2", "--json"]
                return ours.measure(command, self.folder / "home")

            self.race(f"One more γ: {source[:2]}", {"cdml gamma": what_if, "cdml fit": whole})

    def cores(self) -> None:
        table = self.table(20_000, 20)
        sides = {f"{count} cores": self.fit(table, "--threads", count) for count in "21"}
        self.race("20,000 rows by 20", sides, WAVES_EFFECT)

    def growth(self) -> None:
        sides = {f"{rows:,}": self.fit(self.table(rows, 20)) for rows in (10**5, 10**6, 10**7)}
        self.race("The default on 20 features, by rows", sides, WAVES_EFFECT)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        run_peer(*sys.argv[2:])
        sys.exit()
    parts = ["step", "paper", "pension", "learners", "million", "gamma", "cores", "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.only:
            getattr(Bench(arguments.binary, Path(scratch), arguments.rounds), part)()
