"""Times each model, inference option and export against a plain linear fit of the same table.

Usage: python benches/inference.py PATH_TO_CDML [ROWS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROUNDS = 3
FIT = "fit table.parquet -y y -d d -x x* --learner linear"
COMMANDS = {
    "plr": FIT,
    "ate": f"{FIT} --model ate",
    "att": f"{FIT} --model att",
    "pliv, two instruments": f"{FIT} --model pliv -z offer,distance",
    "late": f"{FIT} --model late -z offer",
    "weights": f"{FIT} --weights weight",
    "clusters of ten rows": f"{FIT} --cluster firm",
    "twenty groups, clustered": f"{FIT} --cluster firm --groups region",
    "three repeats": f"{FIT} --repeats 3",
    "a benchmark": f"{FIT} --benchmark x0",
    "predictions": f"{FIT} --predictions -",
} | {
    f"export {kind}": f"export 1 2 8 --format {kind}"
    for kind in ("json", "csv", "markdown", "latex", "html")
}


def simulate(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 10))).add_prefix("x")
    table["offer"], table["distance"] = random.integers(2, size=rows), random.normal(size=rows)
    pull = 0.5 * table["x0"] + table["offer"] - 0.3 * table["distance"]
    table["d"] = 1 * (pull > random.normal(size=rows))
    table["y"] = table["d"] + table["x0"] + random.normal(size=rows)
    table["weight"], table["firm"] = random.uniform(1, 3, size=rows), np.arange(rows) // 10
    table["region"] = random.choice([f"r{region}" for region in range(20)], size=rows)
    return table


def seconds(binary: Path, arguments: str, folder: str) -> float:
    home = os.environ | {"CDML_HOME": f"{folder}/home"}
    start = time.perf_counter()
    subprocess.run(
        [binary, *arguments.split()], cwd=folder, env=home, capture_output=True, check=True
    )
    return time.perf_counter() - start


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    binary, rows = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 200_000
    with tempfile.TemporaryDirectory() as folder:
        simulate(rows).to_parquet(f"{folder}/table.parquet")
        rounds = [
            {name: seconds(binary, arguments, folder) for name, arguments in COMMANDS.items()}
            for _ in range(ROUNDS)
        ]
    medians = {name: statistics.median(times[name] for times in rounds) for name in COMMANDS}
    print(f"{rows:,} rows by 10 features, median of {ROUNDS} interleaved rounds")
    for name, median in medians.items():
        print(f"{name:26} {median:6.2f} s {median / medians['plr']:6.2f} x plr")


if __name__ == "__main__":
    main()
