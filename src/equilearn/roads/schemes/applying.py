"""Applying a list of changes to roads, all of them or those of one period.

All changes work on one network, which has the added links as well as the removed ones. So a link
has the same position in every period, and only at the end are the links dropped that never exist.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from equilearn._util.errors import InputError, at_key
from equilearn._util.types import Floats
from equilearn._util.units import METRES, METRES_A_MINUTE, MINUTES
from equilearn._util.words import counted
from equilearn.roads.model.connectors import evident_connectors
from equilearn.roads.model.demand import Traffic
from equilearn.roads.model.link_values import refuse
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.schemes.access import Part, split_by_access
from equilearn.roads.schemes.changes import Change
from equilearn.roads.schemes.delays import altered, free_times, on_links
from equilearn.roads.schemes.new_links import with_new_links
from equilearn.roads.schemes.rebuilding import rebuilt
from equilearn.roads.schemes.remaining import link_types, remaining_streets, without_types
from equilearn.roads.schemes.selection import Links, as_links


@dataclass
class _Draft:
    """The values that changes edit in place, by link or by (part of a class, link)."""

    free_time: Floats
    capacity: Floats
    toll: Floats
    extra_toll: Floats
    barred: np.ndarray


class Scheme:
    """A list of changes, checked against the roads that they apply to.

    Args:
        roads: The roads before the changes.
        changes: The changes, which apply in this order.
        toll_factors: For each group of drivers, its own `toll_factor` or None.
    """

    def __init__(
        self, roads: Roads, changes: Sequence[Change], toll_factors: Sequence[float | None]
    ) -> None:
        self._roads, self._changes, self._toll_factors = roads, changes, toll_factors
        with at_key("changes"):
            added = [change.add for change in changes if change.add]
            self._network = with_new_links(roads.network, added)
        #: By the position of a change: its links, its classes, and the zones that have access.
        self._links: dict[int, np.ndarray] = {}
        self._classes: dict[int, np.ndarray] = {}
        self._local: dict[int, np.ndarray] = {}
        self._notes: dict[int, list[str]] = {}
        self._link_count = len(roads.network.links)
        for place, change in enumerate(changes):
            with at_key(f"changes.{place}"):
                self._resolve(place, change)
        self._parts = split_by_access(roads, self._local)
        self._whole = np.array([part.whole for part in self._parts])

    def existing(self, in_force: Collection[int]) -> np.ndarray:
        """Mark the links that exist while the changes at these positions are in force."""
        exists = np.ones(len(self._network.links), bool)
        for place, change in enumerate(self._changes):
            removes = change.remove and change.classes is None
            if removes if place in in_force else change.add:
                exists &= ~self._links[place]
        return exists

    def roads(self, in_force: Collection[int], kept: np.ndarray, drop_unreachable: bool) -> Roads:
        """Return the roads under these changes. A `kept` link that does not exist is barred.

        If none is kept, all are, since a network cannot be without links.
        """
        kept = kept if kept.any() else ~kept
        network, draft = self._network, self._unchanged()
        for place in sorted(in_force):
            with at_key(f"changes.{place}"):
                self._edit(draft, place)
        draft.barred |= ~self.existing(in_force)
        with at_key("with the changes"):
            delay = altered(network.delay, draft.free_time, draft.capacity, network.labels)
            network = network.changed(delay=delay, toll=draft.toll)
            if not kept.all():
                take = np.flatnonzero(kept)
                network = rebuilt(network, take, delay=on_links(network.delay, take))
            by_part = zip(
                self._parts, draft.extra_toll[:, kept], draft.barred[:, kept], strict=True
            )
            gone = link_types(self._network) - link_types(network)
            classes = [_as_class(network, gone, *values) for values in by_part]
            drop = drop_unreachable or self._roads.drop_unreachable
            streets = remaining_streets(self._roads.side_streets, self._network, kept)
            changed = self._roads.changed(
                network=network, demand=classes, drop_unreachable=drop, side_streets=streets
            )
        changed.notes += [note for place in sorted(in_force) for note in self._notes[place]]
        return changed

    def _resolve(self, place: int, change: Change) -> None:
        """Find what a change applies to. Turns change at once, since they hold in all periods."""
        network, count = self._network, self._link_count
        position, self._notes[place] = np.arange(len(network.links)), [f"Changed: {change}."]
        self._classes[place] = _chosen_classes(self._roads, change.classes)
        if change.add:
            self._link_count += 1 + change.add.two_way
            self._links[place] = (count <= position) & (position < self._link_count)
            self._notes[place] += _unsignalled(network, self._links[place])
        elif change.links is None:
            turns = network.turns
            if change.turns is not None:
                turns = turns.overlaid(network.find_turns(change.turns))
            self._network = network.changed(turns=turns, u_turns=change.u_turns)
        else:
            self._choose_links(place, change, as_links(change.links))

    def _choose_links(self, place: int, change: Change, links: Links) -> None:
        """Choose among the links that exist by then, and find the zones that have access."""
        network, count = self._network, self._link_count
        self._links[place] = chosen = links.mask(network)
        if not chosen[:count].any() or (links.ids and chosen[count:].any()):
            raise InputError(f"Put this change after the one that adds the {links}.")
        chosen[count:] = False
        sizes = [counted(int(chosen.sum()), "link")] * (not isinstance(change.links, Sequence))
        if change.access_only:
            self._local[place] = zones = links.zones(network)
            sizes.append(f"open to the trips of {counted(int(zones.sum()), 'zone')}")
        self._notes[place] = [f"Changed: {', '.join([str(change), *sizes])}."]
        self._check_effect(place, change, chosen)

    def _check_effect(self, place: int, change: Change, chosen: np.ndarray) -> None:
        """Refuse a change that drivers could not feel, and note who does not feel a toll."""
        if change.capacity_factor is not None and np.isinf(self._network.capacity[chosen]).all():
            raise InputError("These links have no limit on capacity to multiply. Give a capacity.")
        classes = self._classes[place]
        tolled = self._roads.toll[classes][:, chosen[: self._roads.toll.shape[1]]].any()
        if not (change.add_toll or change.toll or (change.toll == 0 and tolled)):
            return
        payers = [c for c, pays in zip(self._roads.classes, classes, strict=True) if pays]
        heeds = np.array(
            [[c.toll_factor if f is None else f for f in self._toll_factors] for c in payers], bool
        )
        if not heeds.any():
            raise InputError(
                "The toll would change no route, since all who pay it have a toll_factor of 0. "
                "Set toll_factor (--toll-factor) to the time that a unit of money is worth: with "
                "times in minutes, that is 60 / the value of an hour."
            )
        if not heeds.all():
            self._notes[place].append("Drivers whose toll_factor is 0 pay that toll and ignore it.")

    def _unchanged(self) -> _Draft:
        network, roads = self._network, self._roads
        new = (0, 0), (0, len(network.links) - len(roads.network.links))
        return _Draft(
            free_time=free_times(network.delay).copy(),
            capacity=network.capacity.copy(),
            toll=network.toll.copy(),
            extra_toll=np.pad(roads.toll - roads.network.toll, new)[self._whole],
            barred=np.pad(roads.barred, new)[self._whole],
        )

    def _edit(self, draft: _Draft, place: int) -> None:
        change = self._changes[place]
        if change.links is None:
            return
        links, parts = self._links[place], self._classes[place][self._whole]
        if change.capacity is not None:
            draft.capacity[links] = change.capacity
        if change.capacity_factor is not None:
            draft.capacity[links] *= change.capacity_factor
        if change.free_time is not None:
            draft.free_time[links] = change.free_time
        if change.speed_limit is not None:
            least = _times_at_limit(self._network, change, links & (draft.free_time > 0))
            draft.free_time[links] = np.maximum(draft.free_time, least)[links]
        _edit_tolls(draft, change, links, parts)
        if change.access_only:
            outsiders = np.array([place not in part.access for part in self._parts])
            draft.barred |= np.outer(parts & outsiders, links)
        if change.remove:
            draft.barred |= np.outer(parts, links)


def _unsignalled(network: Network, added: np.ndarray) -> list[str]:
    """Say which signals have their junction where an `added` link ends, and do not control it."""
    table = network.signal_table
    met = table.approach_signal[np.isin(network.head[table.link], network.head[added])]
    return [
        f"The new link meets signal {network.signals[s].name}, and is in none of its phases, so it "
        "always has green."
        for s in np.unique(met)
    ]


def _edit_tolls(draft: _Draft, change: Change, links: np.ndarray, parts: np.ndarray) -> None:
    """Change the links' own toll, or the extra one of the classes if the change names any."""
    paying = np.ix_(parts, links)
    if change.toll is not None:
        if change.classes is None:
            draft.toll[links] = change.toll
        draft.extra_toll[paying] = change.toll - draft.toll[links]
    elif change.add_toll is not None and change.classes is None:
        draft.toll[links] += change.add_toll
    elif change.add_toll is not None:
        draft.extra_toll[paying] += change.add_toll


def _times_at_limit(network: Network, change: Change, timed: np.ndarray) -> Floats:
    """Return each link's time at the speed limit. The `timed` roads must have a length."""
    length, time = network.length_unit, network.time_unit
    if not (length and time and change.speed_limit and change.speed_unit):
        cures = {
            'length_unit to "m", "km", "ft" or "mi"': length,
            'time_unit to "s", "min" or "h"': time,
        }
        raise InputError(
            f"A speed limit needs units that {network.name} does not state. Set "
            f"{', and '.join(cure for cure, known in cures.items() if not known)}."
        )
    unmeasured = timed & ~evident_connectors(network) & (network.length <= 0)
    refuse(unmeasured, "length", network.length, network.labels, "above 0 for a speed limit")
    speed = change.speed_limit * METRES_A_MINUTE[change.speed_unit] * MINUTES[time]
    return network.length * METRES[length] / speed


def _chosen_classes(roads: Roads, wanted: Collection[str] | None) -> np.ndarray:
    names = [traffic.name for traffic in roads.classes]
    for name in wanted or ():
        if name not in names:
            raise InputError(f"There is no class {name!r}. Choose from: {', '.join(names)}.")
    return np.isin(names, list(wanted or names))


def _as_class(
    network: Network, gone: set[str], part: Part, extra_toll: Floats, barred: np.ndarray
) -> Traffic:
    """Describe a part of a class on a network from which some link types are `gone`."""
    labels = list(dict.fromkeys(network.labels[barred]))
    if (shared := network.select(labels) & ~barred).any():
        raise InputError(
            f"Several links have the id {network.links[shared][0]}, and only some of them would be "
            "barred. Give each an id of its own, or choose all of them."
        )
    avoid = without_types(part.traffic.avoid, gone)
    return replace(part.traffic, barred=labels, extra_toll=extra_toll, avoid=avoid)
