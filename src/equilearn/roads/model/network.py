"""The user's road network: nodes, links and zones under the user's own ids.

Searches do not run on it, but on the graph that `paths.arcs` makes of it.
"""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.immutable import Immutable, read_only
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.delays.preload import with_preload
from equilearn.roads.model.directions import LinkIndex, runs_backward
from equilearn.roads.model.ids import IdColumn, Ids, LabelColumn, id_array
from equilearn.roads.model.link_shapes import LinkShapes, checked_shapes
from equilearn.roads.model.link_values import link_mask, per_link, refuse
from equilearn.roads.model.nodes import NodeLookup
from equilearn.roads.model.signals import NO_SIGNALS, Signal, SignalTable, find_signals
from equilearn.roads.model.turns import TURN_COORDS, Turns, TurnTable, find_turns

_Mask = Annotated[ArrayLike, link_mask]
UTurns = Literal["allow", "forbid"]


@checked
class Network(Immutable):
    """A road network: directed links between nodes. Ids are whole numbers or text.

    Naming a node that no link touches is refused as a likely mistake. The exception is a node in a
    zone of the same id, which is accepted but cannot be reached.

    Args:
        tail: For each link, the id of the node that it leaves.
        head: For each link, the id of the node that it enters.
        delay: The volume-delay function that gives the links' travel times, such as `BPR`.
        links: The links' ids, by default 1, 2, ... The two directions of a road may share one.
            The id then names both, and "12:ab" and "12:ba" name each direction of link 12.
        length: The length of all links, or of each.
        toll: The toll on all links, or on each. A class counts it by its `toll_factor`.
        zones: Where trips start and end, as a mapping from a zone's id to its node or a list of its
            nodes. By default each node is a zone of the same id.
        no_through: The nodes that a route may start or end at, but not pass through.
        coordinates: A mapping from a node's id to its (x, y), for maps. It may name unknown nodes
            only if it also covers all of the network's nodes.
        link_type: A label for each link, by which tables group them.
        name: What results and messages call the network.
        preload: A fixed flow in car equivalents, such as buses, on all links or on each. It adds
            to the delay, but is not assigned, and its own time counts in no total.
        link_name: The name of each link's street, or "" for none.
        shapes: The links' polylines from tail to head, as a pair of `points`, with a row of x and
            y each, and `offsets`. Link i has `points[offsets[i]:offsets[i + 1]]`, or none.
        crs: The reference system of `coordinates` and `shapes`, such as "EPSG:4326".
        connector: For each link, whether it is a centroid connector and not a road.
        backward: For each link, whether it runs against the direction in which it was drawn, and
            so is "ba". By default, a link does if it reverses an earlier one of the same id.
        length_unit: The unit of `length`, if it is known.
        time_unit: The unit of the delay's times, if it is known.
        source: The name of the file that the links were read from, for messages.
        turns: The turns that are banned or take time.
        u_turns: Whether a route may go straight back to the node that it came from, by any link.
            "forbid" holds at dead ends and zones too, but not for a turn that `turns` lists.
        signals: The traffic signals. The delay's capacities are those at their starting splits.

    Attributes:
        nodes: The nodes' ids, sorted.
        links: The links' ids, in the order given.
        zones: The zones' ids.
        tail: For each link, the position in `nodes` of the node that it leaves.
        head: For each link, the position in `nodes` of the node that it enters.
        zone_of: For each node, its zone's position in `zones`, or -1.
        through: For each node, whether routes may pass through it.
        xy: A row of coordinates for each node, NaN where they are unknown; or None.
        preloaded_delay: The links' times as a function of the assigned flow, on top of the preload.
            Without a preload it is `delay`.
        turns: The listed turns, as the arrays `before` and `after` of positions in `links`, and
            `penalty`, which is inf for a ban.
        signals: The signals, as a tuple of `Signal`.
    """

    delay: Delay
    length: Floats
    toll: Floats
    preload: Floats
    preloaded_delay: Delay
    turns: TurnTable
    u_turns: UTurns
    signals: tuple[Signal, ...]
    signal_table: SignalTable
    _fixed = (
        *("delay", "length", "toll", "preload", "preloaded_delay", "backward"),
        *("turns", "u_turns", "signals", "signal_table"),
    )
    _variant = "Use network.changed for a variant."

    def __init__(
        self,
        tail: IdColumn,
        head: IdColumn,
        delay: Delay,
        *,
        links: IdColumn | None = None,
        length: ArrayLike = 0.0,
        toll: ArrayLike = 0.0,
        zones: Mapping[Any, Any] | None = None,
        no_through: Ids = (),
        coordinates: Mapping[Any, Any] | None = None,
        link_type: LabelColumn | None = None,
        name: str = "network",
        preload: ArrayLike = 0.0,
        link_name: LabelColumn | None = None,
        shapes: Annotated[Any, checked_shapes] | None = None,
        crs: str | None = None,
        connector: _Mask | None = None,
        backward: _Mask | None = None,
        length_unit: Literal["m", "km", "ft", "mi"] | None = None,
        time_unit: Literal["s", "min", "h"] | None = None,
        source: str | None = None,
        turns: Turns | TurnTable | None = None,
        u_turns: UTurns = "allow",
        signals: Sequence[Signal] = (),
    ) -> None:
        tails, heads = np.asarray(tail), np.asarray(head)
        count = len(tails)
        self.name, self.source, self.crs = name, source, crs
        self.length_unit, self.time_unit = length_unit, time_unit
        self.links = np.arange(1, count + 1) if links is None else np.asarray(links)
        self.link_type = None if link_type is None else np.asarray(link_type)
        self.link_name = None if link_name is None else np.asarray(link_name)
        self.shapes: LinkShapes | None = shapes
        self.connector = np.zeros(count, bool) if connector is None else np.asarray(connector)
        _check_lengths(
            count,
            head=heads,
            links=links,
            link_type=link_type,
            link_name=link_name,
            shapes=shapes and shapes.counts,
            connector=connector,
            backward=backward,
        )
        if tails.dtype != heads.dtype:
            tails, heads = id_array(tails.astype(str)), id_array(heads.astype(str))
        ends, self.nodes = pd.factorize(np.concatenate([tails, heads]), sort=True)
        self.tail: Ints = ends[:count].astype(np.int32)
        self.head: Ints = ends[count:].astype(np.int32)
        if backward is None:
            backward = read_only(runs_backward(self.links, self.tail, self.head))
        self.backward = np.asarray(backward)
        self._set_costs(delay, length, toll, preload)
        self.zones_declared = zones is not None
        nodes = NodeLookup(self.nodes, name)
        self.zones, self.zone_of, isolated = nodes.assign_zones(zones)
        self.through = nodes.open_to_through_routes(no_through, isolated)
        self.xy: Floats | None = nodes.locate(coordinates) if coordinates else None
        self._set_turns(TurnTable.of() if turns is None else turns, u_turns)
        self._set_signals(signals)

    def changed(
        self,
        *,
        delay: Delay | None = None,
        length: ArrayLike | None = None,
        toll: ArrayLike | None = None,
        preload: ArrayLike | None = None,
        no_through: Ids | None = None,
        turns: Turns | TurnTable | None = None,
        u_turns: UTurns | None = None,
        signals: Sequence[Signal] | None = None,
        length_unit: Literal["m", "km", "ft", "mi"] | None = None,
        time_unit: Literal["s", "min", "h"] | None = None,
    ) -> Self:
        """Return a copy with other costs, closed nodes, turns or signals. All else stays.

        Args:
            delay: Another delay function, such as `dataclasses.replace(delay, capacity=...)`.
            length: Other lengths.
            toll: Other tolls.
            preload: Other preloads.
            no_through: All the nodes that routes may not pass through.
            turns: All the turns that are banned or take time.
            u_turns: Whether U-turns are allowed.
            signals: All the signals.
            length_unit: The unit that the lengths are in. They are not converted.
            time_unit: The unit that the times are in. They are not converted.
        """
        other = copy.copy(self)
        other.length_unit = length_unit or self.length_unit
        other.time_unit = time_unit or self.time_unit
        other._set_costs(
            self.delay if delay is None else delay,
            self.length if length is None else length,
            self.toll if toll is None else toll,
            self.preload if preload is None else preload,
        )
        if no_through is not None:
            nodes = NodeLookup(self.nodes, self.name)
            other.through = nodes.open_to_through_routes(no_through, self.zones)
        other._set_turns(self.turns if turns is None else turns, u_turns or self.u_turns)
        if signals is not None:
            other._set_signals(signals)
        return other

    def find_turns(self, turns: Turns) -> TurnTable:
        """Return these turns by the positions of their links, as the attribute `turns` has them.

        Args:
            turns: The turns. An unknown link, or a turn between links that do not meet, is refused.
        """
        return find_turns(turns, self.index, self.ends)

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The id of the node that each link leaves, and of the node that it enters."""
        return self.nodes[self.tail], self.nodes[self.head]

    @property
    def has_turns(self) -> bool:
        """Whether any turn is listed, or U-turns are forbidden."""
        return len(self.turns.penalty) > 0 or self.u_turns == "forbid"

    def select(self, links: Ids) -> np.ndarray:
        """Return a mask that is true for the links with these ids.

        Args:
            links: One id or several. "12:ab" and "12:ba" are the directions of link 12. An
                unknown id is refused.
        """
        return self.index.select(links) if links else np.zeros(len(self.links), bool)

    @property
    def capacity(self) -> Floats:
        """The capacity of each link, as its delay function has it. It is inf if unlimited."""
        return self.delay.capacity  # type: ignore[attr-defined]

    @property
    def labels(self) -> np.ndarray:
        """For each link, what names it alone: its id, or "12:ab" or "12:ba" if it is two-way."""
        return self.index.labels

    @cached_property
    def index(self) -> LinkIndex:
        """The index by which ids and directions are looked up."""
        return LinkIndex(self.links, self.backward, self.name)

    def coords(self) -> dict[str, Any]:
        """Return each link's id, ends, capacity and other facts, as a result's coordinates."""
        facts = {
            "link_id": self.links,
            "from": self.nodes[self.tail],
            "to": self.nodes[self.head],
            "capacity": self.capacity,
            "free_time": self.delay.evaluate(np.zeros(len(self.links)))[0],
            "length": self.length,
            "toll": self.toll,
        }
        labels = {"link_type": self.link_type, "link_name": self.link_name}
        facts |= {name: values for name, values in labels.items() if values is not None}
        if self.backward.any() or not pd.Index(self.links).is_unique:
            facts["backward"] = self.backward.astype(np.int8)
        if self.connector.any():
            facts["connector"] = self.connector.astype(np.int8)
        if self.preload.any():
            facts["preload"] = self.preload
        if self.xy is not None:
            for end, nodes in ("from", self.tail), ("to", self.head):
                facts[f"{end}_x"], facts[f"{end}_y"] = self.xy[nodes].T
        coords = {name: ("link", values) for name, values in facts.items()}
        if self.shapes is not None and len(self.shapes.points):
            coords["shape_points"] = "link", self.shapes.counts.astype(np.int32)
            coords["shape_x"], coords["shape_y"] = (("point", c) for c in self.shapes.points.T)
        if len(self.turns.penalty):
            coords |= {n: ("turn", v) for n, v in zip(TURN_COORDS, self.turns, strict=True)}
        if self.signals:
            coords |= self.signal_table.coords([s.name for s in self.signals], len(self.links))
        return coords

    def _set_signals(self, signals: Sequence[Signal]) -> None:
        table = find_signals(signals, self.index, self.head) if signals else NO_SIGNALS
        vars(self).update(signals=tuple(signals), signal_table=table)

    def _set_turns(self, turns: Turns | TurnTable, u_turns: UTurns) -> None:
        table = self.find_turns(turns) if isinstance(turns, Turns) else turns
        known = (np.maximum(table.before, table.after) < len(self.links)).all()
        if not (known and (self.head[table.before] == self.tail[table.after]).all()):
            raise InputError(f"turns are those of other links than {self.name} has. Give a Turns.")
        table = TurnTable(read_only(table.before), read_only(table.after), read_only(table.penalty))
        vars(self).update(turns=table, u_turns=u_turns)

    def _set_costs(
        self, delay: Delay, length: ArrayLike, toll: ArrayLike, preload: ArrayLike
    ) -> None:
        delay, fixed = delay.for_links(self.links), per_link("preload", preload, self.links)
        refuse(fixed < 0, "preload", fixed, self.links, "at least 0")
        vars(self).update(
            delay=delay,
            preload=fixed,
            preloaded_delay=with_preload(delay, fixed),
            length=per_link("length", length, self.links),
            toll=per_link("toll", toll, self.links),
        )

    def __repr__(self) -> str:
        return (
            f"<Network {self.name}: {len(self.links):,} links, {len(self.nodes):,} nodes, "
            f"{len(self.zones):,} zones>"
        )


def _check_lengths(count: int, **columns: Any) -> None:
    """Refuse a network without links, and a column that has not one entry for each link."""
    for label, column in columns.items():
        if column is not None and len(column) != count:
            raise InputError(f"{label} has {len(column)} entries, and tail has {count}.")
    if not count:
        raise InputError("The network has no links: tail and head are empty.")
