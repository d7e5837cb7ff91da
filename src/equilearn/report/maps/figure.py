"""Draws a map with Matplotlib, with the views, marks, names and keys of the report's map."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from equilearn._util.types import Floats
from equilearn.report.maps.layout import Layout, scale_units
from equilearn.report.maps.pins import Pins
from equilearn.report.maps.scene import Scene
from equilearn.report.maps.views import FLOW_EXPONENT, MARKS, View
from equilearn.report.words import number
from equilearn.roads.model.link_shapes import LinkShapes

#: The figure's size in inches, and the square of it that the map takes, as left, bottom and sides.
_FIGURE_SIZE, _MAP_BOX = (7, 8), (0.0, 0.085, 1.0, 0.875)
#: The share of the network's longer side that is left free around it.
_MARGIN = 0.05
#: How many typographic points that side spans.
_MAP_POINTS = 72 * _FIGURE_SIZE[0] / (1 + 2 * _MARGIN)
#: The busiest of n links has a width of this / √n points, since their spacing shrinks as 1/√n.
_WIDTH_SCALE = 150
#: In points: the limits of that width, the width of an empty link, the space between parallel
#: links, and how far a mark's outline stands out.
_WIDEST_LIMITS, _THINNEST, _SPACING, _OUTLINE = (2.5, 8), 0.3, 2, 3
#: Keeps the direction of a link without length from being 0/0.
_LEAST_LENGTH = 1e-12
#: More names than this would hide the roads.
_MOST_NAMES = 50
#: A mark on more links than this would hide the traffic, so it gets no signs, and an outline that
#: has only this share of its colour.
_MOST_SIGNED_LINKS, _FAINT = 100, 0.25
#: In points: the size of a street's name, about the width of one of its letters, and the least
#: distance between like signs.
_FONT, _LETTER, _SIGN_SPACING = 7, 4.2, 45
#: The share of the figure's width at which the keys' titles end and their entries begin.
_KEY_INDENT = 0.25
#: The scale bar is at most this share of the map.
_LONGEST_BAR = 0.25
#: In points: the limits of a plain pin's width, which is `_PIN_SCALE` / √n among n pins, and the
#: width of one with a sign.
_PIN_LIMITS, _PIN_SCALE, _SIGNED_PIN = (2.5, 5.5), 90, 11
_INK = "#1c2630"


def draw_map(scene: Scene, layout: Layout, view: View) -> Figure:
    """Draw the first frame of a scene."""
    figure = plt.figure(figsize=_FIGURE_SIZE)
    axes = figure.add_axes(_MAP_BOX, aspect="equal")
    axes.set_axis_off()
    (left, bottom), side = layout.size / 2 - 0.5 - _MARGIN, 1 + 2 * _MARGIN
    axes.set(xlim=(left, left + side), ylim=(bottom, bottom + side))
    when = "".join(f", in round {t:,}" for t in scene.frames.rounds)
    figure.suptitle(view.title + when, y=0.99)
    widest = float(np.clip(_WIDTH_SCALE / math.sqrt(len(layout.lane)), *_WIDEST_LIMITS))
    widths = _widths(view.amount[0], view, widest)
    offsets = (layout.lane > 0) * (widths / 2 + 0.2 + (layout.lane - 1) * (widest + _SPACING))
    lines = _shifted_right(layout.lines, offsets / _MAP_POINTS)
    roads = np.flatnonzero(scene.is_road & (lines.counts > 0))
    order = roads[np.argsort(view.grades[0, roads], kind="stable")]
    colours = np.array([colour.light for colour in view.colours])[view.grades[0, order]]
    _add_lines(axes, lines, order, colors=colours.tolist(), linewidths=widths[order], zorder=2)
    taken: list[complex] = []
    marks = _draw_marks(axes, lines, scene.frames.effects[0], widths, taken)
    for pins in (pins for pins in scene.pins if not pins.own_view or pins.title == view.title):
        keys = _draw_pins(axes, layout.lines if pins.at_junction else lines, pins)
        marks += keys * (not pins.own_view)
    _draw_names(axes, lines, _streets(scene, lines, roads, view.amount[0]), widths, taken)
    if scene.is_diagram:
        _draw_nodes(axes, scene, layout.lines, roads)
    _draw_scale(axes, scale_units(scene, layout))
    _draw_keys(figure, view, widest, marks)
    return figure


def _widths(amount: Floats, view: View, widest: float) -> Floats:
    return np.maximum(widest * (amount / view.largest) ** FLOW_EXPONENT, _THINNEST)


def _shifted_right(lines: LinkShapes, offsets: Floats) -> LinkShapes:
    """Move each link to its own right, so that the two directions of a road lie side by side."""
    points, link = lines.points @ (1, 1j), np.arange(len(offsets)).repeat(lines.counts)
    steps = np.diff(points) * (link[1:] == link[:-1])
    steps /= np.maximum(np.abs(steps), _LEAST_LENGTH)
    ahead = np.r_[0, steps] + np.r_[steps, 0]
    points = points - 1j * offsets[link] * ahead / np.maximum(np.abs(ahead), _LEAST_LENGTH)
    return lines._replace(points=np.c_[points.real, points.imag])


def _add_lines(axes: Axes, lines: LinkShapes, links: np.ndarray, **style: object) -> None:
    ends = zip(lines.offsets[links].tolist(), lines.offsets[links + 1].tolist(), strict=True)
    drawn = LineCollection([lines.points[start:end] for start, end in ends], capstyle="round")
    drawn.set(**style)
    axes.add_collection(drawn, autolim=False)


def _middle(lines: LinkShapes, link: int) -> tuple[complex, complex]:
    """Return the middle of a link's middle segment, and that segment as a vector."""
    at = (lines.offsets[link] + lines.offsets[link + 1]) // 2
    start, end = lines.points[at - 1 : at + 1] @ (1, 1j)
    return (start + end) / 2, end - start


def _draw_marks(
    axes: Axes, lines: LinkShapes, effects: np.ndarray, widths: Floats, taken: list[complex]
) -> list[Line2D]:
    """Outline the links under each effect, and return entries for the key.

    Some get a sign, whose place is added to `taken`.
    """
    keys = []
    for effect, mark in MARKS.items():
        if not len(links := np.flatnonzero((effects & effect > 0) & (lines.counts > 0))):
            continue
        colour, signed = mark.colour.light, np.zeros(0, complex)
        few = len(links) <= _MOST_SIGNED_LINKS
        tint = [1 - (1 if few else _FAINT) * (1 - np.array(to_rgb(colour)))]
        _add_lines(axes, lines, links, colors=tint, linewidths=widths[links] + _OUTLINE, zorder=1)
        gap = widths[links] + _OUTLINE / 3
        _add_lines(axes, lines, links, colors="white", linewidths=gap, zorder=1.5)
        keys.append(Line2D([], [], color=colour, linewidth=4, label=f"{mark.sign} {mark.label}"))
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": colour, "edgecolor": "white"}
        for link in links.tolist() if few else ():
            at, _ = _middle(lines, link)
            if (np.abs(signed - at) > _SIGN_SPACING / _MAP_POINTS).all():
                signed = np.r_[signed, at]
                sign = axes.text(at.real, at.imag, mark.sign, ha="center", va="center", bbox=disc)
                sign.set(color="white", fontsize=_FONT, fontweight="bold", zorder=4)
        taken.extend(signed)
    return keys


def _draw_pins(axes: Axes, lines: LinkShapes, pins: Pins) -> list[Line2D]:
    """Draw the pins of the first frame, and return entries for the key."""
    keys, kinds = [], np.atleast_2d(pins.kind)[0]
    plain = np.clip(_PIN_SCALE / math.sqrt(len(kinds) or 1), *_PIN_LIMITS)
    for kind, mark in enumerate(pins.kinds):
        links = pins.link[(kinds == kind) & (lines.counts[pins.link] > 0)]
        at = lines.points[lines.offsets[links + 1] - 1] @ (1, 1j)
        at = at if pins.at_junction else np.array([_middle(lines, link)[0] for link in links])
        style: dict[str, Any] = {"color": mark.colour.light, "markeredgecolor": "white"}
        style |= {
            "markersize": _SIGNED_PIN if mark.sign else plain,
            "label": mark.label,
            "zorder": 3,
        }
        keys += axes.plot(at.real, at.imag, "o", markeredgewidth=0.5, **style)
        for point in at if mark.sign else ():
            sign = axes.text(point.real, point.imag, mark.sign, ha="center", va="center")
            sign.set(color="white", fontsize=_FONT, fontweight="bold", zorder=4)
    return keys


def _streets(scene: Scene, lines: LinkShapes, roads: np.ndarray, amount: Floats) -> pd.Series:
    """Return the longest link of each named street, the street with the most traffic first."""
    links = scene.links.iloc[roads][["name"]].query("name != ''")
    first, last = lines.offsets[links.index], lines.offsets[links.index + 1] - 1
    links["span"] = np.hypot(*(lines.points[last] - lines.points[first]).T)
    links["weight"] = links["span"] * (amount[links.index] + _LEAST_LENGTH)
    streets = links.groupby("name").agg(link=("span", "idxmax"), weight=("weight", "sum"))
    return streets.nlargest(_MOST_NAMES, "weight")["link"]


def _draw_names(
    axes: Axes, lines: LinkShapes, streets: pd.Series, widths: Floats, taken: list[complex]
) -> None:
    """Write the name of each street beside its link, unless that room is `taken`."""
    for name, link in zip(streets.index, streets, strict=True):
        at, ahead = _middle(lines, link)
        at -= 1j * np.exp(1j * np.angle(ahead)) * (widths[link] / 2 + 0.7 * _FONT) / _MAP_POINTS
        angle = (np.angle(ahead) + np.pi / 2) % np.pi - np.pi / 2  # never upside down
        along = _LETTER * (np.arange(len(name) + 1) - len(name) / 2) * np.exp(1j * angle)
        letters = at + along / _MAP_POINTS
        if (np.abs(np.array(taken)[:, None] - letters) < 1.5 * _FONT / _MAP_POINTS).any():
            continue
        taken.extend(letters)
        text = axes.text(at.real, at.imag, name, ha="center", va="center", parse_math=False)
        text.set(rotation=np.degrees(angle), rotation_mode="anchor", fontsize=_FONT, color=_INK)
        text.set(path_effects=[withStroke(linewidth=2, foreground="white")], clip_on=True)


def _draw_nodes(axes: Axes, scene: Scene, lines: LinkShapes, roads: np.ndarray) -> None:
    ids = np.r_[scene.links["from"].iloc[roads], scene.links["to"].iloc[roads]]
    ends = lines.points[np.r_[lines.offsets[roads], lines.offsets[roads + 1] - 1]]
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": _INK, "linewidth": 0.5}
    for node, (x, y) in dict(zip(ids, ends, strict=True)).items():
        axes.text(x, y, node, ha="center", va="center", size=_FONT, bbox=box, parse_math=False)


def _draw_scale(axes: Axes, units: list[tuple[str, float]]) -> None:
    """Draw a bar of a round length, in the largest of the units that fits."""
    if not units:
        return
    name, size = units[-1] if units[-1][1] <= _LONGEST_BAR else units[0]
    decade = 10.0 ** math.floor(math.log10(_LONGEST_BAR / size))
    length = max(k * decade for k in (1, 2, 5) if k == 1 or k * decade * size <= _LONGEST_BAR)
    x, y = axes.get_xlim()[0] + _MARGIN, axes.get_ylim()[0] + _MARGIN / 3
    axes.plot([x, x + length * size], [y, y], color=_INK, marker="|", linewidth=1)
    axes.text(x + length * size + _MARGIN / 4, y, f"{number(length)} {name}", va="center", size=8)


def _draw_keys(figure: Figure, view: View, widest: float, marks: list[Line2D]) -> None:
    colours = [
        Line2D([], [], color=colour.light, linewidth=4, label=label)
        for colour, label in zip(view.colours, view.labels, strict=True)
    ]
    widths = [
        Line2D([], [], color="grey", linewidth=width, label=number(amount))
        for amount, width in zip(view.key, _widths(np.array(view.key), view, widest), strict=True)
    ]
    rows = [(view.colour_title, colours), (view.width_title, widths), ("Marks", marks)]
    for row, (title, handles) in enumerate(rows[: 2 + bool(marks)]):
        height = _MAP_BOX[1] * (1 - (row + 0.6) / 3.2)
        figure.text(_KEY_INDENT, height, title, ha="right", va="center", size=8, weight="bold")
        place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (_KEY_INDENT, height)}
        place |= {"ncols": len(handles), "columnspacing": 1, "handlelength": 1.2}
        figure.legend(handles=handles, fontsize=8, frameon=False, **place)
