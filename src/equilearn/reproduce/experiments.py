"""The tools that the experiments share.

An experiment is a function that takes a seed, plays or solves something, and yields claims and
charts. A claim holds if all of its checks do. The constants of an experiment are stated in its
claim's setting, which the report shows. Tolerances leave room for chance, so that any seed
should pass.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from equilearn.engine.game import Game
from equilearn.engine.play import play
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.engine.teams import Rules
from equilearn.report.charts import BAND, Chart, Line
from equilearn.report.claims import Check, Claim
from equilearn.report.words import number

#: What an experiment yields. The first `Result` that any of them yields is saved beside the report.
Evidence = Iterator[Claim | Chart | Result]


def near(what: str, value: Any, expected: float, within: float) -> Check:
    words = f"{number(expected, 5)} ± {within:g}"
    return Check(what, float(value), expected - within, expected + within, words)


def at_most(what: str, value: Any, most: float) -> Check:
    return Check(what, float(value), -math.inf, float(most), f"≤ {most:.4g}")


def at_least(what: str, value: Any, least: float) -> Check:
    return Check(what, float(value), float(least), math.inf, f"≥ {least:.4g}")


def fitted_order(x: ArrayLike, y: ArrayLike) -> float:
    """Return the exponent p of y ≈ c x^p, by least squares on the logarithms."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def run(game: Game, rules: Rules, at: Any, replicates: int = 1, seed: int = 0) -> Result:
    """Play up to the last of the rounds `at`, and record those."""
    rounds = np.rint(at).astype(int).tolist()
    record = Record(at=rounds)
    return play(
        game, rules, max(rounds), replicates=replicates, seed=seed, record=record, progress=False
    )


def chart(
    title: str,
    x: ArrayLike,
    lines: Mapping[str, ArrayLike | xr.DataArray],
    *,
    along: str = "round",
    log: str = "",
    levels: ArrayLike | None = None,
) -> Chart:
    """Return a line chart over `x`, whose axis has the label `along`.

    A line is a constant, a value for each x, or an array (x, replicate), which is drawn as its mean
    with a band. `log` names the logarithmic axes, as in "xy". `levels` gives each line a reference
    value.
    """
    across, drawn = np.asarray(x, float), []
    for row, (label, line) in enumerate(lines.items()):
        values = np.asarray(line, float)
        values = np.resize(values, len(across))[:, None] if values.ndim < 2 else values
        band = np.percentile(values, BAND, axis=1) if values.shape[1] > 1 else None
        level = None if levels is None else float(np.ravel(levels)[row])
        drawn.append(Line(label, values.mean(axis=1), band, level))
    return Chart(title, title, along, across, drawn, [], "x" in log, "y" in log)
