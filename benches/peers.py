"""The peers' side of each benchmark: DoubleML's fits, and the networks in eager PyTorch."""

import copy
import time
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import doubleml
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

if TYPE_CHECKING:
    from torch import Tensor, nn

LEARNERS: dict[str, Callable[[int], Any]] = {
    "lasso": lambda cores: make_pipeline(StandardScaler(), LassoCV(n_jobs=cores)),
    "forest": lambda cores: RandomForestRegressor(
        100, max_features=0.4, min_samples_leaf=5, n_jobs=cores
    ),
    "lightgbm": lambda cores: LGBMRegressor(n_jobs=cores, verbose=-1),
}


def double_ml(
    table: pd.DataFrame, learner: str, cores: int, model: str = "plr", seed: int = 0
) -> tuple[float, float]:
    """The estimate and its standard error, from five folds of the columns y, d and the rest."""
    np.random.seed(seed)
    has_text = not all(pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes)
    data = doubleml.DoubleMLData(
        pd.get_dummies(table).astype(float) if has_text else table, "y", "d"
    )
    make = LEARNERS[learner]
    if model == "ate":
        fit = doubleml.DoubleMLIRM(data, make(cores), LGBMClassifier(n_jobs=cores, verbose=-1))
    else:
        fit = doubleml.DoubleMLPLR(data, make(cores), make(cores))
    fit.fit()
    return float(fit.coef[0]), float(fit.se[0])


def networks(widths: list[int]) -> "nn.ModuleList":
    from torch import nn

    def network() -> nn.Sequential:
        hidden = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.LeakyReLU())]
        return nn.Sequential(*hidden, nn.Linear(widths[-1], 1))

    return nn.ModuleList([network(), network()])


def torch_step_microseconds(rows: int, widths: list[int]) -> float:
    """One AdamW step of both networks under the covariance penalty, on one core."""
    import torch

    torch.set_num_threads(1)
    pair = networks(widths)
    optimiser = torch.optim.AdamW(pair.parameters(), fused=True)
    x, d, y = torch.randn(rows, widths[0]), torch.randn(rows, 1), torch.randn(rows, 1)
    times = []
    for _ in range(120):
        began = time.perf_counter()
        optimiser.zero_grad()
        v, u = d - pair[0](x), y - pair[1](x)
        (v.square().mean() + u.square().mean() + (v * u).mean().abs()).backward()
        optimiser.step()
        times.append(time.perf_counter() - began)
    return 1e6 * float(np.median(times[20:]))


def torch_paper(table: pd.DataFrame, seed: int = 0) -> float:
    """What `--preset paper` does, on one core: plain DML, five γ, and Algorithm 2."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    values = torch.tensor(table.sample(frac=1, random_state=seed).to_numpy(), dtype=torch.float32)
    names = list(table.columns)
    y, d = values[:, [names.index("y")]], values[:, [names.index("d")]]
    x = values[:, [place for place, name in enumerate(names) if name not in ("y", "d")]]
    half, width = len(x) // 2, x.shape[1]
    check, train, test = slice(half // 5), slice(half // 5, half), slice(half, None)
    x = (x - x[train].mean(0)) / x[train].std(0)
    start = networks([width, max(width // 2, 1), max(width // 4, 1)])

    def residuals(pair: "nn.ModuleList", rows: slice) -> "tuple[Tensor, Tensor]":
        return d[rows] - pair[0](x[rows]), y[rows] - pair[1](x[rows])

    def terms(pair: "nn.ModuleList", rows: slice) -> "Tensor":
        v, u = residuals(pair, rows)
        return torch.stack([v.square().mean(), u.square().mean(), (v * u).abs().mean()])

    def fit(weights: "Tensor") -> "nn.ModuleList":
        pair = copy.deepcopy(start)
        optimiser = torch.optim.SGD(pair.parameters(), lr=0.01, momentum=0.9)
        least, best = float("inf"), {}
        for _ in range(2000):
            optimiser.zero_grad()
            torch.autograd.backward(terms(pair, train) @ weights)
            torch.nn.utils.clip_grad_norm_(pair.parameters(), 3)
            optimiser.step()
            with torch.no_grad():
                loss = float(terms(pair, check) @ weights)
            if loss < least:
                least, best = loss, {name: w.clone() for name, w in pair.state_dict().items()}
        pair.load_state_dict(best)
        return pair.requires_grad_(False)

    def slope(pair: "nn.ModuleList", rows: slice) -> float:
        v, u = residuals(pair, rows)
        return float((v * u).sum() / v.square().sum())

    plain = fit(torch.tensor([1.0, 1.0, 0.0]))
    scales = terms(plain, check)
    fits = [plain] + [fit(torch.tensor([1, 1, gamma]) / scales) for gamma in (0.1, 0.3, 1, 3, 10)]
    a, b = slice(0, half // 5, 2), slice(1, half // 5, 2)
    (v, u), first = residuals(plain, b), slope(plain, a)

    def score(pair: "nn.ModuleList") -> float:
        return float(
            (u - first * v - (slope(pair, a) - first) * (d[b] - d[b].mean())).square().mean()
        )

    return slope(min(fits, key=score), test)
