"""What a map shows: the links with their lines and names, and the traffic on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.report.maps.frames import Frames, frames_of
from equilearn.report.maps.pins import Pins
from equilearn.report.maps.signals import signal_pins
from equilearn.report.signals import has_signals
from equilearn.roads.model.link_shapes import LinkShapes
from equilearn.roads.results.effects import Effect
from equilearn.roads.results.geometry import link_lines
from equilearn.roads.results.tables import link_index
from equilearn.roads.studies.comparison import Comparison

#: A network with at most this many links is a diagram: every link is drawn, with its nodes' names.
_MOST_DIAGRAM_LINKS = 100
#: What marks a link of each status in a comparison.
_EFFECTS = {"same": 0, "changed": Effect.CHANGED, "added": Effect.NEW, "removed": Effect.CLOSED}


class Scene(NamedTuple):
    """The links of a network, and the traffic on them in one or more frames."""

    links: pd.DataFrame  # label, from, to, name, type, length, preload and connector
    lines: LinkShapes  # in the network's own coordinates
    frames: Frames
    game: dict[str, Any]  # the result's description of the roads, with their units
    reference_name: str = "the undisturbed run"
    pins: Sequence[Pins] = ()

    @property
    def is_road(self) -> np.ndarray:
        """For each link, whether it is a road and not a centroid connector."""
        return ~self.links["connector"].to_numpy()

    @property
    def is_diagram(self) -> bool:
        """Whether the network is small and has no street names, so that its nodes get theirs."""
        return len(self.links) <= _MOST_DIAGRAM_LINKS and not self.links["name"].any()

    @property
    def load(self) -> Floats:
        """Volume over capacity by (frame, link). The volume includes the preload."""
        return (self.frames.flow + self.links["preload"].to_numpy()) / self.frames.capacity

    @property
    def delay(self) -> Floats:
        """The time over the time when empty, by (frame, link). It is 1 where both are 0."""
        time, free_time = self.frames.time, self.frames.free_time
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(time == free_time, 1.0, time / free_time)

    @property
    def change(self) -> Floats | None:
        """The flow less that of the reference by (frame, link), or None without a reference."""
        frames = self.frames
        return None if frames.reference is None else frames.flow - frames.reference


def scene_of(result: Result, rounds: Sequence[int], pins: Sequence[Pins] = ()) -> Scene:
    """Return the scene of a solution, or of a run in these rounds."""
    data, frames = result.data, frames_of(result, rounds)
    links = pd.DataFrame({"label": link_index(result).labels.astype(str)})
    for name in "from", "to":
        links[name] = data[name].values.astype(str)
    for name in "name", "type":
        links[name] = data[f"link_{name}"].values.astype(str) if f"link_{name}" in data else ""
    for name in "length", "preload":
        links[name] = data[name].values if name in data else 0.0
    links["connector"] = _connectors(result, links, frames.time[-1])
    if has_signals(result):
        pins = [signal_pins(result, rounds), *pins]
    return Scene(links, link_lines(result), frames, result.meta["game"], pins=pins)


def _connectors(result: Result, links: pd.DataFrame, time: Floats) -> np.ndarray:
    """Mark the centroid connectors: those that the network names so, or else the evident ones.

    A link is evidently one if it touches a node that no route may pass, or takes no time and
    touches a zone's node. If that holds for most links, the zones lie on the roads themselves.
    """
    data = result.data
    types = pd.Series(links["type"].unique())
    named = links["type"].isin(types[types.str.contains("connector", case=False)]).to_numpy()
    if "connector" in data:
        named = named | data["connector"].values.astype(bool)
    if named.any() or len(links) <= _MOST_DIAGRAM_LINKS:
        return named & ~named.all()
    evident = np.zeros(len(links), bool)
    if "at_centroid" in data:
        evident = data["at_centroid"].values.astype(bool)
    elif "pair_origin" in data and (time == 0).any():
        zones = np.r_[
            pd.unique(data["pair_origin"].values), pd.unique(data["pair_destination"].values)
        ]
        evident = (time == 0) & links[["from", "to"]].isin(zones.astype(str)).any(axis=1).to_numpy()
    return evident & (evident.mean() < 0.5)


def scene_of_comparison(comparison: Comparison, pins: Sequence[Pins] = ()) -> Scene:
    """Return the scheme's traffic with the base's as its reference, on the links of both."""
    base, scheme, table = (
        scene_of(comparison.base, []),
        scene_of(comparison.scheme, []),
        comparison.links,
    )
    # The scheme's links come first, and a removed link is taken from the base's after them.
    kept = comparison.scheme_position >= 0
    rows = np.where(kept, comparison.scheme_position, len(scheme.links) + comparison.base_position)

    def joined(name: str) -> Floats:
        return np.c_[getattr(scheme.frames, name), getattr(base.frames, name)][:, rows]

    frames = Frames(
        rounds=[],
        flow=table["scheme_flow"].to_numpy()[None],
        time=np.where(kept, joined("time"), np.nan),
        capacity=joined("capacity"),
        free_time=joined("free_time"),
        effects=table["status"].map(_EFFECTS).to_numpy(int)[None],
        reference=table["base_flow"].to_numpy()[None],
    )
    points, counts = (
        np.concatenate([getattr(s.lines, n) for s in (scheme, base)]) for n in ("points", "counts")
    )
    links = pd.concat([scheme.links, base.links]).iloc[rows].reset_index(drop=True)
    links["label"] = table["link"].astype(str)  # the scheme may have renumbered its links
    lines = LinkShapes.of_counts(points, counts).take(rows)
    return Scene(links, lines, frames, base.game, "the base", pins)
