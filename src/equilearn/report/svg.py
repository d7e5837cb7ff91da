"""A chart's geometry for the page. Matplotlib would take longer to import than most runs take."""

import math
from typing import Any

import numpy as np

from equilearn.report.charts import COLOURS, Chart

LEFT, RIGHT, TOP, BOTTOM = 54, 408, 10, 204
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Axis:
    """Maps values onto the stretch from `start` to `end`."""

    def __init__(self, values: np.ndarray, log: bool, start: float, end: float, pad: float) -> None:
        self.log, self.start, self.end = log, start, end
        shown = values[np.isfinite(values) & ((values > 0) | (not log))]
        low, high = self._scaled(np.array([shown.min(), shown.max()]) if shown.size else np.ones(2))
        if high - low <= 1e-9 * abs(high):
            margin = 0.5 if log else abs(high) / 10 or 1.0
        else:
            margin = pad * (high - low)
        self.low, self.high = low - margin, high + margin

    def _scaled(self, values: Any) -> np.ndarray:
        return np.log10(np.maximum(values, 1e-300)) if self.log else np.asarray(values, float)

    def place(self, values: Any) -> np.ndarray:
        """What lies beyond the axis, as zero does on a log scale, rests on its edge."""
        part = np.clip((self._scaled(values) - self.low) / (self.high - self.low), 0, 1)
        return np.round(self.start + part * (self.end - self.start), 1)

    def ticks(self, whole: bool = False) -> list[tuple[float, str]]:
        if self.log and self.high - self.low >= 2:
            step = math.ceil((self.high - self.low) / 6)
            powers = range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step)
            return [(float(self.place(10.0**power)), _power_of_ten(power)) for power in powers]
        if self.log and self.high - self.low >= 0.8:
            values = np.outer(10.0 ** (math.floor(self.low) + np.arange(3)), [1, 2, 5]).ravel()
            values = values[(values >= 10**self.low) & (values <= 10**self.high)]
        else:
            ends = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
            values = _round_numbers(*ends, least_step=float(whole))
        return [(float(self.place(value)), _short(value, values.max())) for value in values]


def _round_numbers(low: float, high: float, least_step: float) -> np.ndarray:
    decade = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = max(least_step, next(k * decade for k in (1, 2, 5, 10) if 6 * k * decade >= high - low))
    return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:,g}" if -2 <= power <= 4 else "10" + str(power).translate(_RAISED)


def _short(value: float, largest: float) -> str:
    for size, unit in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if value and max(size, 1e4) <= abs(largest) < 1e12:
            return f"{value / size:.7g}{unit}"
    return f"{value:.7g}"


def _points(x: np.ndarray, y: np.ndarray) -> str:
    known = np.isfinite(y)
    return " ".join(f"{a:g},{b:g}" for a, b in zip(x[known], y[known], strict=True))


def _pieces(x: np.ndarray, y: np.ndarray) -> list[dict[str, Any]]:
    """The line, broken where it has no value. A piece of one point is a dot."""
    pieces = (_points(x[part], y[part]) for part in np.ma.clump_unmasked(np.ma.masked_invalid(y)))
    return [{"points": points, "dot": " " not in points} for points in pieces]


def draw(chart: Chart) -> dict[str, Any]:
    """What the template needs to draw the chart."""
    shown = [part for line in chart.lines for part in line[1:] if part is not None]
    across = Axis(chart.x, chart.log_x, LEFT, RIGHT, 0.0)
    up = Axis(np.concatenate([np.ravel(part) for part in shown]), chart.log_y, BOTTOM, TOP, 0.04)
    x, lines = across.place(chart.x), []
    for line, colour in zip(chart.lines, COLOURS, strict=False):
        y = up.place(line.mean)
        drawn: dict[str, Any] = {"label": line.label, "colour": colour}
        drawn |= {"points": _points(x, y), "pieces": _pieces(x, y)}
        if line.band is not None:
            low, high = up.place(line.band)
            drawn["band"] = _points(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
        if line.level is not None and math.isfinite(line.level):
            drawn["level"] = float(up.place(line.level))
        lines.append(drawn)
    return {
        "title": chart.title,
        "along": chart.along,
        "frame": (LEFT, RIGHT, TOP, BOTTOM),
        "x_ticks": across.ticks(whole=True),
        "y_ticks": up.ticks(),
        "lines": lines,
        "events": [(event.label, *across.place(event[1:]).tolist()) for event in chart.events],
    }
