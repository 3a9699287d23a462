"""Error and coverage on simulated panels and series, beside least squares with the same effects.

Usage: python panels.py PATH/TO/cdml [--trials N] [--first SEED] [--only NAME ...]
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

THETA = 1.0


def panel(units: int, curved: bool, rng: Generator, periods: int = 8) -> pd.DataFrame:
    """Units and periods confound the effect, and so do features that differ between units."""
    unit, period = np.divmod(np.arange(units * periods), periods)
    effect, shock = rng.standard_normal(units)[unit], rng.standard_normal(periods)[period]
    x = rng.standard_normal((len(unit), 3)) + 0.7 * effect[:, None]
    shared = x[:, 0] + 0.5 * x[:, 1] + curved * (np.abs(x[:, 0]) + np.sin(2 * x[:, 1]))
    d = 0.7 * shared + effect + shock + rng.standard_normal(len(unit))
    y = THETA * d + shared + 2 * effect + shock + rng.standard_normal(len(unit))
    table = pd.DataFrame(x, columns=["a", "b", "c"])
    return table.assign(unit=unit + 1, year=2000 + period, d=d, y=y)


def series(rng: Generator, days: int = 730) -> pd.DataFrame:
    """Both noises keep 0.8 of yesterday's value."""
    noise = rng.standard_normal((days + 50, 2))
    for day in range(1, len(noise)):
        noise[day] += 0.8 * noise[day - 1]
    x = rng.standard_normal((days, 2))
    d = x[:, 0] + noise[50:, 0]
    table = pd.DataFrame(x, columns=["a", "b"]).assign(d=d, y=THETA * d + x[:, 0] + noise[50:, 1])
    return table.assign(date=pd.date_range("2022-01-01", periods=days))


DESIGNS: dict[str, Callable[[Generator], pd.DataFrame]] = {
    f"{shape}-{units}": partial(panel, units, shape == "curved")
    for shape in ("linear", "curved")
    for units in (10, 50, 200)
} | {"series": series}


def least_squares(table: pd.DataFrame) -> float:
    effects = [name for name in ("unit", "year") if name in table]
    x = pd.get_dummies(table.drop(columns=["y", "date"], errors="ignore"), columns=effects)
    x = x.assign(one=1.0).astype(float)
    slopes = np.linalg.lstsq(x.to_numpy(), table.y.to_numpy(), rcond=None)[0]
    return float(slopes[list(x.columns).index("d")])


def trial(binary: str, table: pd.DataFrame, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [binary, "fit", "-", "-y", "y", "-d", "d", "--seed", str(seed), "--json"],
            input=table.to_csv(index=False),
            capture_output=True,
            text=True,
            check=True,
            env={**os.environ, "CDML_HOME": home},
        )
    fit = json.loads(done.stdout)
    return {
        "bias": fit["theta"] - THETA,
        "cdml": (fit["theta"] - THETA) ** 2,
        "least squares": (least_squares(table) - THETA) ** 2,
        "coverage": fit["ci"][0] <= THETA <= fit["ci"][1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    options = parser.parse_args()
    for name in options.only:
        seeds = range(options.first, options.first + options.trials)
        tables = ((DESIGNS[name](np.random.default_rng(seed)), seed) for seed in seeds)
        means = pd.DataFrame(trial(options.binary, *each) for each in tables).mean()
        ours, theirs = np.sqrt(means["cdml"]), np.sqrt(means["least squares"])
        print(
            f"{name}: bias {means['bias']:+.3f}, RMSE {ours:.3f}, {ours / theirs:.2f} of least "
            f"squares', coverage {means['coverage']:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
