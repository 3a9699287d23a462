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
from numpy.typing import ArrayLike

import designs
import did
import ours
from ours import Measured

ROOT = Path(__file__).parents[1]
PENSION_FEATURES = ["age", "inc", "educ", "fsize", "marr", "twoearn", "db", "pira", "hown"]
EFFECT = 2
Side = Callable[[], Measured]
Design = Callable[[np.random.Generator, int, int], designs.Draw]


def rms(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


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

    def table(self, rows: int, columns: int, design: Design = designs.waves) -> Path:
        path = self.folder / f"{design.__name__}-{rows}x{columns}.parquet"
        if not path.exists():
            design(np.random.default_rng(rows), rows, columns).table.to_parquet(path)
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
        self.race("The paper's procedure on one core", sides, EFFECT)

    def pension(self) -> None:
        source, table = ROOT.parent / "shared/data/pension.csv", self.folder / "pension.parquet"
        if not source.exists():
            print(f"\nThe 401(k) comparison is skipped: it needs {source}")
            return
        rows = pd.read_csv(source)
        rows[PENSION_FEATURES].assign(y=rows.net_tfa, d=rows.e401).to_parquet(table)
        self.race("The 401(k) table", self.beside_lightgbm(table))

    def beside_lightgbm(self, table: Path) -> dict[str, Side]:
        return {"cdml": self.fit(table), "DoubleML lightgbm": partial(peer, table, "lightgbm")}

    def shapes(self) -> None:
        for rows, columns in (2_000, 10), (100_000, 20):
            for design in designs.waves, designs.bends, designs.lines:
                sides = self.beside_lightgbm(self.table(rows, columns, design))
                self.race(f"{rows:,} rows by {columns}, {design.__name__}", sides, EFFECT)

    def wide(self) -> None:
        sides = self.beside_lightgbm(self.table(4_000, 2_000, designs.bends))
        self.race("4,000 rows by 2,000, bends", sides, EFFECT)

    def widest(self) -> None:
        table = self.table(1_000, 15_000, designs.lines)
        sides = {"cdml": self.fit(table), "cdml lasso": self.fit(table, "--learner", "lasso")}
        self.race("1,000 rows by 15,000, lines", sides, EFFECT)

    def coverage(self) -> None:
        """A fresh table of the widest shape in each round."""
        table, errors, covered = self.folder / "fresh.parquet", [], 0
        for seed in range(self.rounds):
            designs.lines(np.random.default_rng(seed), 1_000, 15_000).table.to_parquet(table)
            fit = self.fit(table)().output
            errors.append(fit["theta"] - EFFECT)
            covered += fit["ci"][0] <= EFFECT <= fit["ci"][1]
        print(f"\n1,000 rows by 15,000, lines: {covered} of {self.rounds} intervals cover,", end="")
        print(f" with a bias of {np.mean(errors):+.3f} and an RMSE of {rms(errors):.3f}")

    def learners(self) -> None:
        """A peer's error depends on the effect, so each round has another."""
        draw = pd.read_parquet(self.table(30_000, 25, designs.bends))
        tables = {effect: self.folder / f"effect{effect}.parquet" for effect in (-2, 0, 2)}
        for effect, table in tables.items():
            draw.assign(y=draw.y + (effect - EFFECT) * draw.d).to_parquet(table)
        print(f"\n30,000 rows by 25, bends, with effects of {list(tables)}")
        for own, other in ("lasso", "lasso"), ("forest", "forest"), ("boost", "lightgbm"):
            rounds = [
                (self.fit(table, "--learner", own)(), peer(table, other))
                for table in tables.values()
            ]
            names = f"cdml {own}", f"DoubleML {other}"
            for name, runs in zip(names, zip(*rounds, strict=True), strict=True):
                errors = np.array([run.output["theta"] for run in runs]) - list(tables)
                seconds = median(run.seconds for run in runs)
                print(f"  {name:<22}{seconds:9.3f} s   errors {errors.round(3)}", end="")
                print(f", RMS {rms(errors):.3f}", flush=True)

    def panel(self) -> None:
        """It needs `Rscript`, or the one that RSCRIPT names, with fixest and data.table."""
        rng, table = np.random.default_rng(0), self.folder / "panel.parquet"
        unit, period = np.divmod(np.arange(1_000_000), 10)
        own = rng.standard_normal(100_000)[unit] + 0.1 * period
        draw = designs.lines(rng, len(unit), 9).table
        rows = draw.assign(d=draw.d + own, y=draw.y + 3 * own, unit=unit, period=period)
        rows.to_parquet(table)
        rows.to_csv(table.with_suffix(".csv"), index=False, float_format="%.6g")

        def fixest() -> Measured:
            script = [os.environ.get("RSCRIPT", "Rscript"), str(ROOT / "benches/fixest.R")]
            whole = ours.measure([*script, str(table.with_suffix(".csv"))], self.folder)
            return Measured(whole.output["seconds"], whole.megabytes, whole.output)

        flags = ["--learner", "linear", "--absorb", "unit,period"]
        sides = {"cdml linear": self.fit(table, *flags), "fixest": fixest}
        self.race("100,000 units in 10 periods", sides, EFFECT)

    def million(self) -> None:
        table = self.table(1_000_000, 50)
        sides = {"cdml net": self.fit(table, "--learner", "net"), "cdml": self.fit(table)}
        sides["DoubleML lightgbm"] = partial(peer, table, "lightgbm")
        self.race("A million rows by 50", sides, EFFECT)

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
        self.race("20,000 rows by 20", sides, EFFECT)

    def growth(self) -> None:
        """Each model on ten times the rows."""
        tables = [self.folder / f"grown-{rows}.parquet" for rows in (20_000, 200_000)]
        for table, rows in zip(tables, (20_000, 200_000), strict=True):
            rng = np.random.default_rng(rows)
            draw = designs.bends(rng, rows, 10).table.rename(columns={"d": "dose"})
            z = rng.random(rows) < 0.5
            draw.assign(z=z, d=draw.dose + 3 * rng.logistic(size=rows) + 6 * z > 3).to_parquet(
                table
            )
        for model in "plr", "ate", "att", "pliv -z z", "late -z z", "dose":
            flags = ["-x", "x*", "--model", *model.split()]
            treatment = "dose" if model == "dose" else "d"
            compare(model, *(ours.fit(self.binary, own, *flags, d=treatment) for own in tables))
        for table, units in zip(tables, (4_000, 40_000), strict=True):
            panel = did.staggered(True, np.random.default_rng(units), units, periods=5, cohorts=2)
            panel.drop(columns="effect").to_parquet(table)
        compare("did", *(did.cdml(self.binary, own, "-x", "x*") for own in tables))


def compare(model: str, small: Measured, large: Measured) -> None:
    slower, larger = large.seconds / small.seconds, large.megabytes / small.megabytes
    print(f"  {model:<12}{slower:5.1f}x the time {larger:5.1f}x the memory", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        run_peer(*sys.argv[2:])
        sys.exit()
    parts = ["step", "paper", "pension", "shapes", "wide", "widest", "learners", "million"]
    parts += ["coverage", "panel", "gamma", "cores", "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.only:
            getattr(Bench(arguments.binary, Path(scratch), arguments.rounds), part)()
