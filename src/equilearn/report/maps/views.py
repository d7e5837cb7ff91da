"""The views of a map: what each colours by, and the widths and marks that all of them share."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from equilearn._util.types import Floats
from equilearn.report.maps.pins import Colour, Mark
from equilearn.report.maps.scene import Scene
from equilearn.roads.results.effects import Effect

#: A link's width grows as its flow to this power, so that minor roads stay visible.
FLOW_EXPONENT = 0.7
#: A change below this share of the largest counts as none.
_NEGLIGIBLE_CHANGE = 0.01
#: So does one below this share of the largest flow, so that a solver's noise never fills a map.
_NOISE = 1e-4
_DELAY_LIMITS, _LOAD_LIMITS = (1.1, 1.3, 1.6, 2.0), (0.5, 0.85, 1.0, 1.2)


_CONGESTION = (
    Colour("#8fb4c9", "#6690a8"),
    Colour("#f2c14e", "#e3c05a"),
    Colour("#f0883a", "#f0883a"),
    Colour("#d6392f", "#f4483e"),
    Colour("#7c1144", "#ff8fd0"),
)
#: Blue and orange can be told apart with every common kind of colour blindness.
_CHANGE = Colour("#c3ccd4", "#566573"), Colour("#1f78c8", "#4fa8f5"), Colour("#e2570f", "#ff8a45")


#: Links under an effect get an outline in its colour, and its sign.
MARKS = {
    Effect.CLOSED: Mark("closed", "×", Colour("#1c2630", "#f2f5f8")),
    Effect.CHANGED: Mark("changed", "Δ", Colour("#6a4fc2", "#b5a1ff")),
    Effect.MISREPORTED: Mark("misreported", "!", Colour("#087f62", "#3fd6ac")),
    Effect.NEW: Mark("new", "+", Colour("#3d7a00", "#9bdc55")),
}


class View(NamedTuple):
    """One way to draw the links. A later colour is drawn on top of an earlier one."""

    title: str
    colour_title: str
    labels: tuple[str, ...]
    colours: tuple[Colour, ...]
    grades: np.ndarray  # (frame, link) positions in `colours`
    width_title: str
    amount: Floats  # (frame, link) what the width shows
    largest: float  # the amount that has the full width

    @property
    def key(self) -> list[float]:
        """Up to three round amounts for the key to the widths, rising."""
        steps = np.outer(10.0 ** (np.floor(np.log10(self.largest)) + np.arange(-2, 1)), (1, 2, 5))
        return steps[steps <= self.largest][::-2][:3][::-1].tolist()


def views_of(scene: Scene, scaled_to: int = -1) -> dict[str, View]:
    """Return the views that a scene has, by name.

    The widths of flows suit the last frame and the frame `scaled_to`, since the first rounds of
    learning may pile far more traffic on a few links.
    """
    flow, roads = np.nan_to_num(scene.frames.flow), scene.is_road
    largest = float(flow[[scaled_to, -1]][:, roads].max()) or 1.0

    def by_limits(title: str, key: str, values: Floats, limits: tuple[float, ...]) -> View:
        between = (f"{low:g}–{high:g}" for low, high in pairwise(limits))
        labels = f"under {limits[0]:g}", *between, f"over {limits[-1]:g}"
        grades = np.searchsorted(limits, np.nan_to_num(values))
        return View(title, key, labels, _CONGESTION, grades, "Flow", flow, largest)

    views = {
        "flow": by_limits("Flow and delay", "Time ÷ time when empty", scene.delay, _DELAY_LIMITS),
        "volume_over_capacity": by_limits(
            "Volume over capacity", "Volume ÷ capacity", scene.load, _LOAD_LIMITS
        ),
    }
    if (change := scene.change) is not None:
        views["change"] = _change_view(np.nan_to_num(change), roads, largest, scene.reference_name)
    for pins in (pins for pins in scene.pins if pins.own_view):
        labels, _, colours = zip(Mark("none", "", _CHANGE[0]), *pins.kinds, strict=True)
        grades = np.zeros(flow.shape, int)
        np.maximum.at(grades.T, pins.link, 1 + np.atleast_2d(pins.kind).T)
        key = pins.title + " in the last round" * bool(scene.frames.rounds)
        views[pins.view] = View(pins.title, key, labels, colours, grades, "Flow", flow, largest)
    return views


def _change_view(change: Floats, roads: np.ndarray, largest_flow: float, reference: str) -> View:
    size, noise = np.abs(change), _NOISE * largest_flow
    largest = max(float(size[:, roads].max()), noise / _NEGLIGIBLE_CHANGE)
    matters = size > _NEGLIGIBLE_CHANGE * largest
    labels, grades = ("about the same", "less", "more"), matters * (1 + (change > 0))
    title = f"Change from {reference}"
    return View(
        title, "Traffic", labels, _CHANGE, grades, "Change in flow", size * matters, largest
    )
