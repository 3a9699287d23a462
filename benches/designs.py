"""Simulated tables with a known effect, for the accuracy and speed benchmarks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Draw:
    """A table with columns y and d, its true effect, and the true E[D | X] and E[Y | X]."""

    table: pd.DataFrame
    theta: float
    m: Values
    ell: Values


def logistic(z: Values) -> Values:
    return np.asarray(1 / (1 + np.exp(-z)))


def correlated(rng: Generator, rows: int, columns: int, rho: float = 0.4) -> Values:
    shared = rng.standard_normal((rows, 1))
    return np.asarray(rho**0.5 * shared + (1 - rho) ** 0.5 * rng.standard_normal((rows, columns)))


def frame(x: Values) -> pd.DataFrame:
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(x.shape[1])])


def survey(rng: Generator, rows: int) -> pd.DataFrame:
    """Mixed column types: skewed, integer, binary and text, and four columns of noise."""
    age = rng.integers(18, 80, rows)
    school = np.clip(np.round(12 + 3 * rng.standard_normal(rows)), 4, 20)
    income = np.exp(9.3 + 0.08 * school + 0.01 * age + 0.6 * rng.standard_normal(rows))
    return frame(rng.standard_normal((rows, 4))).assign(
        age=age,
        school=school,
        income=income,
        urban=rng.random(rows) < 0.6,
        region=rng.choice(["north", "south", "east", "west", "coast", "hills"], rows),
    )


def partially_linear(
    rng: Generator,
    x: pd.DataFrame,
    m: Values,
    g: Values,
    theta: float,
    binary: bool = False,
    noise: Values | None = None,
) -> Draw:
    d = (rng.random(len(x)) < m).astype(float) if binary else m + rng.standard_normal(len(x))
    y = theta * d + g + (rng.standard_normal(len(x)) if noise is None else noise)
    return Draw(x.assign(y=y, d=d), theta, m, theta * m + g)


def waves(rng: Generator, rows: int = 1500, columns: int = 10) -> Draw:
    """Friedman's test function confounds both sides."""
    x = rng.random((rows, columns))
    wave = np.sin(np.pi * x[:, 0] * x[:, 1])
    m = 3 * wave + 4 * (x[:, 2] - 0.5) ** 2 + x[:, 5]
    g = 5 * wave + 10 * (x[:, 2] - 0.5) ** 2 + 5 * x[:, 3] + 2.5 * x[:, 4]
    return partially_linear(rng, frame(x), m, g, 2)


def bends(rng: Generator, rows: int, columns: int) -> Draw:
    """Correlated features, with a curve of an index, a product, a kink and a step."""
    x = correlated(rng, rows, columns, 0.3)
    shared = np.tanh(x[:, 0] + x[:, 1] - x[:, 2]) + 0.5 * x[:, 3] * x[:, 4] + (x[:, 5] > 0.5)
    g = 1.5 * shared + np.abs(x[:, 6]) + np.sin(2 * x[:, 7])
    return partially_linear(rng, frame(x), shared + 0.3 * x[:, 8], g, 2)


def lines(rng: Generator, rows: int, columns: int) -> Draw:
    """Eight slopes of falling size, among independent features."""
    x = rng.standard_normal((rows, columns), np.float32).astype(float)
    index = x[:, :8] @ (1 / np.arange(1, 9))
    return partially_linear(rng, frame(x), index, index + x[:, 8], 2)


def ridges(rng: Generator) -> Draw:
    """Curves of two indexes that mix twenty features."""
    x = correlated(rng, 2000, 20, 0.2)
    first, second = x[:, :12].sum(axis=1) / 6, x[:, 8:] @ np.resize([1, -1], 12) / 3
    m = 2 * np.tanh(2 * first) + np.abs(second)
    return partially_linear(rng, frame(x), m, 2 * np.cos(1.5 * second) + first**2, -1)


def steps(rng: Generator) -> Draw:
    """Rules with sharp edges."""
    x = correlated(rng, 1500, 12)
    rule = (x[:, 0] > 0.3) & (x[:, 1] < 0.8) | (x[:, 2] < -1)
    m = 2.0 * rule + np.floor(x[:, 3]) + (x[:, 4] * x[:, 5] > 0)
    g = 3.0 * rule - np.floor(x[:, 3]) / 2 + 2 * (np.abs(x[:, 6]) > 1)
    return partially_linear(rng, frame(x), m, g, 0.5)


def dense(rng: Generator) -> Draw:
    """Sixty small linear effects."""
    x = correlated(rng, 600, 60, 0.1)
    slopes = np.cos(np.arange(60)) / 5
    return partially_linear(rng, frame(x), x @ slopes, x @ (slopes + np.sin(np.arange(60)) / 5), 1)


def tails(rng: Generator) -> Draw:
    """Log-normal features, and noise from Student's t with three degrees of freedom."""
    x = np.exp(correlated(rng, 2000, 8))
    m = np.log(x[:, 0]) + np.sqrt(x[:, 1]) + 0.2 * x[:, 2]
    g = 2 * np.log1p(x[:, 0] * x[:, 1]) + 0.5 * x[:, 2] + np.sqrt(x[:, 3])
    return partially_linear(rng, frame(x), m, g, 1, noise=rng.standard_t(3, 2000))


def tiny(rng: Generator) -> Draw:
    x = correlated(rng, 120, 8)
    return partially_linear(
        rng, frame(x), x[:, 0] + np.tanh(x[:, 1]), x[:, 0] + x[:, 1] ** 2 / 2, 1
    )


def survey_means(x: pd.DataFrame, rarity: float) -> tuple[Values, Values]:
    wealth, years = np.log(x.income) - 10.7, (x.age - 48) / 18
    place = x.region.map({"north": 0, "south": 1, "east": -1, "west": 0.5, "coast": 2, "hills": -2})
    m = logistic(wealth - 0.8 * years**2 + 0.4 * place * x.urban + 0.7 * (x.school > 15) - rarity)
    g = 3 * wealth + wealth * years - 2 * years**2 + place * (1 + x.urban) + 3 * (x.school > 15)
    return np.asarray(m, float), np.asarray(g, float)


def programme(rng: Generator) -> Draw:
    """A binary treatment, mixed columns, and noise that grows with income."""
    x = survey(rng, 3000)
    noise = rng.standard_normal(3000) * np.sqrt(x.income / 5e4).to_numpy()
    return partially_linear(rng, x, *survey_means(x, -0.3), 1.5, binary=True, noise=noise)


def rare(rng: Generator) -> Draw:
    """One row in twenty is treated."""
    x = survey(rng, 3000)
    return partially_linear(rng, x, *survey_means(x, 3), 0, binary=True)


def varied(rng: Generator, x: pd.DataFrame, m: Values, g: Values, effect: Values) -> Draw:
    """The target is the mean of `effect` over the table's rows."""
    d = (rng.random(len(x)) < m).astype(float)
    y = effect * d + g + rng.standard_normal(len(x))
    return Draw(x.assign(y=y, d=d), float(effect.mean()), m, effect * m + g)


def varied_survey(rng: Generator) -> Draw:
    x = survey(rng, 2000)
    effect = 1 + 0.8 * x.urban + np.tanh(np.log(x.income) - 10.7)
    return varied(rng, x, *survey_means(x, -0.3), np.asarray(effect, float))


def varied_curves(rng: Generator) -> Draw:
    x = correlated(rng, 2000, 10)
    kind = rng.integers(0, 4, 2000)
    m = logistic(np.sin(2 * x[:, 0]) + 0.8 * np.abs(x[:, 1]) - 0.4 * kind)
    g = 2 * np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + x[:, 2] * x[:, 3] - kind
    table = frame(x).assign(kind=np.array(list("abcd"))[kind])
    return varied(rng, table, m, g, 2 + np.maximum(x[:, 2], 0) * (kind > 1))


def varied_rules(rng: Generator) -> Draw:
    x = survey(rng, 1000)
    eligible = np.asarray((x.age > 40) & (x.income < 6e4), float)
    m = 0.15 + 0.5 * eligible + 0.2 * logistic(2 * x.x0.to_numpy())
    g = 4 * eligible + np.exp(x.x0.to_numpy() / 2) + 2 * (x.region == "coast").to_numpy()
    return varied(rng, x, m, g, np.asarray(x.school / 6 - eligible, float))


Designs = dict[str, Callable[[Generator], Draw]]
PLR: Designs = {
    design.__name__: design
    for design in (waves, ridges, steps, dense, tails, tiny, programme, rare)
}
ATE: Designs = {design.__name__: design for design in (varied_survey, varied_curves, varied_rules)}
