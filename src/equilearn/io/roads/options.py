"""What the user and the settings files state about a network, beyond what its tables do."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from equilearn._util.errors import InputError
from equilearn.io.roads.units import Units
from equilearn.io.tables.header import heading_key
from equilearn.io.tables.text_files import File

#: A link's ends may have these headings, but as names in `columns` they mean other columns.
_OTHERS = {"from": ("origin",), "to": ("destination", "dest", "b")}
_USUAL_NAMES = "from, to, capacity, free_flow_time, zone_id, origin or trips"


class IdleIgnoreError(InputError):
    """The entry `pattern` of `ignore` names nothing that was read."""

    pattern = ""


def how_to(flag: str, key: str | None = None, prefix: str = "") -> str:
    """Spell an option for a message, as in "--ignore toll (ignore in Python and scenarios)"."""
    key = key or flag.split(maxsplit=1)[0].replace("-", "_")
    return f"--{prefix}{flag} ({key} in Python{' and scenarios' * (not prefix)})"


def how_to_ignore(name: str, prefix: str = "") -> str:
    """Return the sentence that says how to go on without a column or a side file."""
    return f"To go on without it, give {how_to(f'ignore {shlex.quote(name)}', prefix=prefix)}."


class Mode(NamedTuple):
    """A use that a side file defines, its other `words`, and its `factors` for a `Traffic`."""

    use: str
    words: tuple[str, ...]
    factors: Mapping[str, float]


class ListedDemand(NamedTuple):
    """A demand file that a side file lists, with its use, its period from 1, and its multiplier."""

    name: str
    use: str
    period: int
    scale: float


class Settings(NamedTuple):
    """What the side files state about the traffic.

    Attributes:
        modes: The uses that they define.
        demands: The demand files that they list.
        hours: The length of each period, if capacities are by the hour.
        first_through_node: The lowest id of a node that routes may pass through, if it is stated.
        of_dtalite: Whether they are the files of DTALite, TAPLite or Path4GMNS.
        period: The number of the demand's period, from 1.
        period_is_stated: Whether the files say which period the demand is in.
    """

    modes: tuple[Mode, ...] = ()
    demands: tuple[ListedDemand, ...] = ()
    hours: tuple[float, ...] = ()
    first_through_node: int | None = None
    of_dtalite: bool = False
    period: int = 1
    period_is_stated: bool = False

    def listing(self, source: object) -> ListedDemand | None:
        """Return the entry for a demand file, if there is one."""
        name = source.name.casefold() if isinstance(source, File) else None
        return next((entry for entry in self.demands if entry.name.casefold() == name), None)

    def in_period_of(self, sources: Iterable[object]) -> "Settings":
        """Return the settings for the period that these demands are in. Refuse several."""
        listed = {entry.period: entry.name for entry in map(self.listing, sources) if entry}
        if len(listed) > 1:
            raise InputError(
                f"The settings put {' and '.join(listed.values())} in different periods. Name "
                "the demand files of one period."
            )
        periods = set(listed) or {entry.period for entry in self.demands}
        if len(periods) != 1:
            return self
        return self._replace(period=periods.pop(), period_is_stated=True)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_roads` that say how to read tables, and which of them took effect.

    Attributes:
        units: The units of lengths and speeds.
        decimal: The decimal mark.
        columns: For the name of a column, the heading that it has in the user's table.
        ignore: The headings and the names of side files to leave unread. They may hold wildcards.
        dialect: The name of the link table's dialect, or None to recognise it.
        zones: A file or a data frame of zones that are points or polygons.
        crs: The reference system of the links and nodes, if their files state none.
        directions: "one-way" or "two-way", for the links that state neither.
        snap: The metres within which the ends of lines meet.
        connectors: The number of nodes to which each zone is attached.
        turns: A file, a data frame or `Turns`.
        u_turns: "allow" or "forbid", or None to go by the network.
        signals: "fixed" or "learn", or None if the user has not asked for the signal tables.
        timing_plan: The ids or times of the timing plans to choose.
        settings: What the side files state about the traffic.
        flag_prefix: What the flags for `columns` and `ignore` start with, for a table that is not
            part of the network.
    """

    units: Units = field(default_factory=Units)
    decimal: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    dialect: str | None = None
    zones: Any = None
    crs: str | None = None
    directions: str | None = None
    snap: float | None = None
    connectors: int | None = None
    turns: Any = None
    u_turns: str | None = None
    signals: str | None = None
    timing_plan: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)
    flag_prefix: str = ""
    _applied: set[tuple[str, str]] = field(default_factory=set, repr=False)

    def mapped(self, spellings: list[str]) -> tuple[str, str] | None:
        """Return the entry of `columns` whose name is one of the `spellings` of a column."""
        if not self.columns:
            return None
        entries = {heading_key(name): (name, heading) for name, heading in self.columns.items()}
        keys = (
            key for key in map(heading_key, spellings) if key not in _OTHERS.get(spellings[0], ())
        )
        return next((entries[key] for key in keys if key in entries), None)

    def how_to_map(self, name: str, heading: str) -> str:
        """Spell for a message the option that gives a column this heading."""
        return how_to(f"column {shlex.quote(f'{name}={heading}')}", "columns", self.flag_prefix)

    def note_mapped(self, name: str) -> None:
        """Record that a table had the heading that `columns` gives for `name`."""
        self._applied.add(("columns", name))

    def ignores(self, name: str) -> bool:
        """Whether the user asked to leave this heading or side file unread."""
        name = name.strip().casefold()
        stem = name.rpartition(".")[0] or name
        matching = [
            pattern
            for pattern in self.ignore
            if (text := pattern.strip().casefold()) in (name, stem) or fnmatchcase(name, text)
        ]
        self._applied.update(("ignore", pattern) for pattern in matching)
        return bool(matching)

    def refuse_idle(self, subject: str = "this network", names: str = _USUAL_NAMES) -> None:
        """Refuse an entry of `columns` or `ignore` that changed nothing, as if misspelt."""
        for name, heading in self.columns.items():
            if ("columns", name) not in self._applied:
                raise InputError(
                    f"The column mapping {name}={heading} fits no table: none has the heading "
                    f"{heading!r}, or it takes no column named {name!r}. Write NAME=HEADING, with "
                    f"a name such as {names}."
                )
        for pattern in self.ignore:
            if ("ignore", pattern) not in self._applied:
                error = IdleIgnoreError(
                    f"ignore names {pattern!r}, which is no heading and no side file of "
                    f"{subject}. Correct it, or leave it out."
                )
                error.pattern = pattern
                raise error
