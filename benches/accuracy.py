"""Sets cdml's default beside DoubleML on simulated tables with a known effect."""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import designs
import ours
import peers


def compare(binary: str, model: str, trials: int, folder: Path) -> None:
    learners = ["lightgbm"] if model == "ate" else list(peers.LEARNERS)
    records = []
    for name, draw in (designs.ATE if model == "ate" else designs.PLR).items():
        for trial in range(trials):
            drawn, path = draw(np.random.default_rng(trial)), folder / "table.csv"
            drawn.table.to_csv(path, index=False)
            own = ours.fit(binary, path, "--model", model, "--seed", str(trial)).output
            found = {"cdml": (own["theta"], own["se"])} | {
                learner: peers.double_ml(drawn.table, learner, os.cpu_count() or 1, model, trial)
                for learner in learners
            }
            for method, (theta, se) in found.items():
                error = theta - drawn.theta
                records.append((name, method, error**2, abs(error) < 1.96 * se))
    table = pd.DataFrame(records, columns=["design", "method", "squared", "covered"])
    means = table.groupby(["design", "method"], sort=False).mean().unstack()
    rmse = means.squared**0.5
    rmse.loc["geometric mean"] = np.exp(np.log(rmse).mean())
    print(f"\n{model}: RMSE over {trials} trials\n{rmse.round(3)}")
    print(f"\n{model}: coverage\n{means.covered.round(2)}\n{means.covered.mean().round(3)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--model", nargs="+", choices=["plr", "ate"], default=["plr", "ate"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in arguments.model:
            compare(arguments.binary, chosen, arguments.trials, Path(scratch))
