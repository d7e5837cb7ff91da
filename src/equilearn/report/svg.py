"""Computes the coordinates and ticks from which `templates/chart.html` draws a chart as SVG.

The pages do not use Matplotlib, because importing it takes longer than most runs do.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from equilearn.report.charts.model import COLOURS, Chart, Line, Marks, even_sample

#: The edges of the plotting area, in SVG units. The y coordinate grows downwards.
LEFT, RIGHT, TOP, BOTTOM = 54, 408, 10, 204
#: The share of the y range that is left free above and below the lines.
_Y_PADDING = 0.04
#: Values that differ by less than this share of their size are drawn as a flat line.
_FLAT = 1e-9
#: Stands in for 0 on a log axis.
_TINY = 1e-300
#: Ticks divide an axis into at most this many intervals, which leaves room for their labels.
_MOST_INTERVALS = 6
#: A log axis has ticks at powers of ten if it spans the first number of decades, and at 1, 2 and 5
#: times those if it spans the second. A shorter one would get too few, and has linear ticks.
_DECADES_FOR_POWERS, _DECADES_FOR_125 = 2, 0.8
#: How many names fit along the x axis, and how many characters they may have together.
_MOST_NAMES, _NAME_CHARACTERS = 8, 56
#: A name takes at most a quarter of those, since the outer ones overhang the axis.
_LONGEST_NAME = _NAME_CHARACTERS // 4
#: The shapes of marks, as SVG paths from their centres. A round cap makes a dot of no length.
_DOT, _CROSS = "h0", "m-2.5-2.5l5 5m0-5l-5 5"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

#: A position on an axis, and its label.
Tick = tuple[float, str]


class Axis:
    """Maps data values to SVG coordinates from `start` to `end`.

    `low` and `high` are the values at those ends, or on a log axis their decimal logarithms.
    """

    def __init__(
        self, values: np.ndarray, log: bool, start: float, end: float, padding: float
    ) -> None:
        self.log, self.start, self.end = log, start, end
        shown = values[np.isfinite(values) & ((values > 0) | (not log))]
        low, high = self._scaled(np.array([shown.min(), shown.max()]) if shown.size else np.ones(2))
        if high - low <= _FLAT * abs(high):  # half a decade, or a tenth of the value, to each side
            margin = 0.5 if log else abs(high) / 10 or 1.0
        else:
            margin = padding * (high - low)
        self.low, self.high = low - margin, high + margin

    def _scaled(self, values: Any) -> np.ndarray:
        return np.log10(np.maximum(values, _TINY)) if self.log else np.asarray(values, float)

    def position(self, values: Any) -> np.ndarray:
        """Return coordinates. A value beyond the axis, such as 0 on a log axis, is on its edge."""
        share = np.clip((self._scaled(values) - self.low) / (self.high - self.low), 0, 1)
        return np.round(self.start + share * (self.end - self.start), 1)

    def ticks(self, whole: bool = False) -> list[Tick]:
        """Return ticks at round numbers, which are integers if `whole` is true."""
        span = self.high - self.low
        if self.log and span >= _DECADES_FOR_POWERS:
            stride = math.ceil(span / _MOST_INTERVALS)
            powers = range(math.ceil(self.low / stride) * stride, math.floor(self.high) + 1, stride)
            return [(float(self.position(10.0**power)), _power_of_ten(power)) for power in powers]
        if self.log and span >= _DECADES_FOR_125:
            decades = 10.0 ** (math.floor(self.low) + np.arange(_DECADES_FOR_POWERS + 1))
            values = np.outer(decades, [1, 2, 5]).ravel()
            values = values[(values >= 10**self.low) & (values <= 10**self.high)]
        else:
            ends = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
            values = _round_numbers(*ends, least_spacing=float(whole))
        return [(float(self.position(v)), _abbreviated(v, values.max())) for v in values]


def draw(chart: Chart) -> dict[str, Any]:
    """Return what the template needs to draw the chart."""
    shown = [
        np.ravel(values)
        for line in chart.lines
        for values in (line.mean, line.band, line.level)
        if values is not None
    ]
    shown += [marks.y for marks in chart.marks if marks.y is not None]
    x_axis = Axis(chart.x, chart.log_x, LEFT, RIGHT, padding=0.0)
    y_axis = Axis(np.concatenate([[], *shown]), chart.log_y, BOTTOM, TOP, _Y_PADDING)
    x = x_axis.position(chart.x)
    names = chart.categories
    return {
        "title": chart.title,
        "x_label": chart.x_label,
        "frame": (LEFT, RIGHT, TOP, BOTTOM),
        "x_ticks": x_axis.ticks(chart.whole_x) if names is None else _category_ticks(x, names),
        "y_ticks": y_axis.ticks(),
        "dots": chart.dots,
        "lines": [
            _draw_line(line, colour, x, y_axis)
            for line, colour in zip(chart.lines, COLOURS, strict=False)
        ],
        "marks": [_draw_marks(marks, x_axis, y_axis) for marks in chart.marks],
        "events": [(e.label, *x_axis.position([e.first, e.last]).tolist()) for e in chart.events],
    }


def _draw_line(line: Line, colour: str, x: np.ndarray, y_axis: Axis) -> dict[str, Any]:
    y = y_axis.position(line.mean)
    drawn: dict[str, Any] = {"label": line.label, "colour": colour}
    drawn |= {"points": _points(x, y), "pieces": _pieces(x, y)}
    if line.band is not None:
        low, high = y_axis.position(line.band)
        drawn["band"] = _points(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
    if line.level is not None and math.isfinite(line.level):
        drawn["level"] = float(y_axis.position(line.level))
    return drawn


def _draw_marks(marks: Marks, x_axis: Axis, y_axis: Axis) -> dict[str, Any]:
    y = np.full(len(marks.x), BOTTOM) if marks.y is None else y_axis.position(marks.y)
    shape = _CROSS if marks.crosses else _DOT
    path = "".join(f"M{point}{shape}" for point in _points(x_axis.position(marks.x), y).split())
    return {"label": marks.label, "colour": marks.colour, "crosses": marks.crosses, "path": path}


def _points(x: np.ndarray, y: np.ndarray) -> str:
    """Return the `points` attribute of a polyline through the finite values."""
    known = np.isfinite(y)
    return " ".join(f"{a:g},{b:g}" for a, b in zip(x[known], y[known], strict=True))


def _pieces(x: np.ndarray, y: np.ndarray) -> list[dict[str, Any]]:
    """Break a line where it has no value. A piece of one point is drawn as a dot."""
    pieces = (_points(x[part], y[part]) for part in np.ma.clump_unmasked(np.ma.masked_invalid(y)))
    return [{"points": points, "dot": " " not in points} for points in pieces]


def _category_ticks(x: np.ndarray, names: Sequence[str]) -> list[Tick]:
    """Return as many of the names as fit, each cut to the room that it has."""
    picked = even_sample(len(names), _MOST_NAMES)
    room = min(_NAME_CHARACTERS // len(picked), _LONGEST_NAME)
    labels = [name if len(name) <= room else f"{name[: room - 1]}…" for name in names]
    return [(float(x[index]), labels[index]) for index in picked]


def _round_numbers(low: float, high: float, least_spacing: float) -> np.ndarray:
    """Return the multiples in a range of a spacing that is 1, 2 or 5 times a power of ten."""
    decade = 10.0 ** math.floor(math.log10((high - low) / _MOST_INTERVALS))
    factor = next(k for k in (1, 2, 5, 10) if _MOST_INTERVALS * k * decade >= high - low)
    spacing = max(least_spacing, factor * decade)
    return spacing * np.arange(math.ceil(low / spacing), math.floor(high / spacing) + 1)


def _power_of_ten(power: int) -> str:
    """Write out 0.01 to 10,000, and give other powers of ten by their exponent."""
    return f"{10.0**power:,g}" if -2 <= power <= 4 else "10" + str(power).translate(_SUPERSCRIPT)


def _abbreviated(value: float, largest: float) -> str:
    """Write a tick with k, M or G, if the largest on its axis has five to twelve digits."""
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if value and max(size, 1e4) <= abs(largest) < 1e12:
            return f"{value / size:.7g}{suffix}"
    return f"{value:.7g}"
