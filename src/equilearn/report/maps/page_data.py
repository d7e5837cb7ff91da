"""Gathers what a page needs for its map, its slider and the tables that follow the slider.

`templates/map.html` lays them out, and the scripts in `templates/map/` read the part called `data`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from equilearn.engine.result import Result
from equilearn.report.maps.frames import begun_events, peak_round, slider_rounds
from equilearn.report.maps.layout import Layout, layout_of, scale_units
from equilearn.report.maps.packing import pack_decimals, pack_integers, simplified
from equilearn.report.maps.pins import Pins
from equilearn.report.maps.scene import Scene, scene_of, scene_of_comparison
from equilearn.report.maps.tables import (
    DIGITS,
    LOAD_DECIMALS,
    Table,
    flow_decimals,
    group_costs,
    tables_of,
)
from equilearn.report.maps.views import FLOW_EXPONENT, MARKS, View, views_of
from equilearn.report.units import Units
from equilearn.report.words import event_in_words
from equilearn.roads.studies.comparison import Comparison

#: The slider shows as many rounds as fit in this many (round, link) pairs, which take about 2 MB.
_MOST_VALUES = 400_000
#: A slider with more positions than this is hard to set.
_MOST_FRAMES = 120
#: The slider has room to mark this many events.
_MOST_EVENTS = 12
#: Points are rounded to this many steps along the map, which is 0.4 m if that is 100 km long.
_GRID = 2**18
#: Shapes are simplified to this many points besides their ends, which take about 0.5 MB.
_MOST_BENDS = 120_000


def run_map(result: Result, pins: Sequence[Pins] = ()) -> dict[str, Any]:
    """Return the map of a solve or a run. A run with events opens while they are in force."""
    most = min(_MOST_VALUES // result.data.sizes["link"] + 1, _MOST_FRAMES)
    rounds, peak = slider_rounds(result, most), peak_round(result)
    events = begun_events(result)
    during = [t for t in rounds if any(e["first"] <= t <= (e["last"] or t) for e in events)]
    first = rounds.index(peak if peak in during else during[-1]) if during else -1
    shown = _scene_map(
        scene_of(result, rounds, pins), _counts_vehicles(result), first, group_costs(result, rounds)
    )
    spans = [_span(event, rounds) for event in events[:_MOST_EVENTS] if len(rounds) > 1]
    return shown | {"events": spans, "peak": rounds.index(peak) if peak else None}


def comparison_map(comparison: Comparison, pins: Sequence[Pins] = ()) -> dict[str, Any]:
    """Return the difference map of a comparison."""
    return _scene_map(scene_of_comparison(comparison, pins), _counts_vehicles(comparison.scheme))


def _counts_vehicles(result: Result) -> bool:
    """Whether every vehicle is one car equivalent, so that flows are numbers of vehicles."""
    final = "final_" * result.has_rounds
    by_class, flow = (result.data[f"{final}{name}"].values for name in ("class_flow", "flow"))
    return bool(np.isclose(by_class.sum(), flow.sum()))


def _span(event: dict[str, Any], rounds: Sequence[int]) -> dict[str, Any]:
    """Place an event on the slider. One that no frame falls in lies between two of them."""
    ends = np.interp([event["first"], event["last"] or rounds[-1]], rounds, range(len(rounds)))
    return {"label": event_in_words(event), "first": ends[0], "last": ends[1]}


def _scene_map(
    scene: Scene, in_vehicles: bool, first: int = -1, more: Sequence[Table] = ()
) -> dict[str, Any]:
    """Return the map of a scene, which opens at the frame `first` and has `more` tables."""
    views, layout = views_of(scene, first), layout_of(scene)
    differs = views["change"].grades > 0 if "change" in views else None
    tables = [*tables_of(scene, differs, in_vehicles), *more]
    first %= len(scene.frames.flow)
    present = np.bitwise_or.reduce(scene.frames.effects, axis=None)
    marks = {int(effect): mark for effect, mark in MARKS.items() if effect & present}
    shown: dict[str, Any] = {
        "rounds": scene.frames.rounds,
        "first": first,
        "tables": tables,
        "data": {"rounds": scene.frames.rounds, "tables": [t.frames for t in tables], "map": None},
    }
    if layout is None:
        return shown
    shown["data"]["map"] = _links(scene, layout) | {
        "views": {name: _view(view) for name, view in views.items()},
        "marks": [{"bit": bit, **mark._asdict()} for bit, mark in marks.items()],
        "pins": [_pins(pins) for pins in scene.pins],
        "notes": _notes(scene.pins),
        "quantities": _quantities(scene),
        "flow_exponent": FLOW_EXPONENT,
        "load_decimals": LOAD_DECIMALS,
        "time_unit": Units.of(scene.game).trip_time.name,
        "reference": scene.reference_name,
    }
    usual = "change" if differs is not None and differs[first].any() else "flow"
    return shown | {
        "views": views,
        "view": next((pins.view for pins in scene.pins if pins.own_view), usual),
        "pins": [pins for pins in scene.pins if not pins.own_view],
        "marks": list(marks.values()),
        "schematic": layout.scale is None,
        "unplaced": int((layout.lines.counts[scene.is_road] == 0).sum()),
        "connectors": int((~scene.is_road).sum()),
    }


def _links(scene: Scene, layout: Layout) -> dict[str, Any]:
    """Return the links' names and lines. Texts that repeat are listed once, and then numbered."""
    links, lines = scene.links, simplified(layout.lines, _MOST_BENDS, 1 / _GRID)
    ends, nodes = pd.factorize(links[["from", "to"]].to_numpy().T.ravel())
    street, streets = pd.factorize(links["name"])
    # A connector may lead far off the map, but not beyond what 32 bits can hold.
    points = np.rint(np.clip(lines.points, -1000, 1000) * _GRID)
    return {
        "labels": links["label"].tolist(),
        "nodes": nodes.tolist(),
        "streets": streets.tolist(),
        "grid": _GRID,
        "size": layout.size.tolist(),
        "scale_units": scale_units(scene, layout),
        "is_diagram": scene.is_diagram,
        "integers": {
            "ends": pack_integers(ends[:, None]),
            "points": pack_integers(points),
            "counts": pack_integers(lines.counts),
            "street": pack_integers(street),
            "lane": pack_integers(layout.lane),
            "connector": pack_integers(~scene.is_road),
            "effects": pack_integers(scene.frames.effects),
        },
    }


def _view(view: View) -> dict[str, Any]:
    facts = {name: getattr(view, name) for name in ("colours", "largest", "key")}
    return facts | {"grades": pack_integers(view.grades)}


def _pins(pins: Pins) -> dict[str, Any]:
    facts = {"view": pins.view, "at_junction": pins.at_junction, "links": pins.link.tolist()}
    return facts | {"kinds": pins.kinds, "frames": np.atleast_2d(pins.kind).tolist()}


def _notes(every: Sequence[Pins]) -> dict[int, list[str]]:
    """Return the lines that pins add to the tooltips, by the position of the link."""
    notes: dict[int, list[str]] = {}
    for pins in every:
        for link, note in pins.notes:
            notes.setdefault(int(link), []).append(note)
    return notes


def _quantities(scene: Scene) -> dict[str, Any]:
    frames, decimals = scene.frames, flow_decimals(scene)
    minutes = Units.of(scene.game).trip_time.factor
    packed = {
        "flow": pack_decimals(frames.flow, DIGITS, decimals),
        "preload": pack_decimals(scene.links["preload"].to_numpy(), DIGITS, decimals),
        "capacity": pack_decimals(frames.capacity, DIGITS),
        "load": pack_decimals(scene.load, 2 * DIGITS, LOAD_DECIMALS),
        "time": pack_decimals(frames.time * minutes, DIGITS),
        "free_time": pack_decimals(frames.free_time * minutes, DIGITS),
    }
    if (change := scene.change) is not None:
        packed["change"] = pack_decimals(change, DIGITS, decimals)
    return packed
