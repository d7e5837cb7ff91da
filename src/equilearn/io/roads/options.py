"""What the user states about a network's files, where the files alone leave it open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from equilearn._util.errors import InputError
from equilearn.io.roads.units import Units
from equilearn.io.tables.sheet import heading_key


def how_to(flag: str, key: str | None = None) -> str:
    """Spell an option for a message, as in "--ignore toll (ignore in Python and scenarios)"."""
    key = key or flag.split(maxsplit=1)[0].replace("-", "_")
    return f"--{flag} ({key} in Python and scenarios)"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_roads` that say how to read tables, and which of them took effect.

    Attributes:
        units: The units of lengths and speeds.
        decimal: The decimal mark.
        columns: For the name of a column, the heading that it has in the user's table.
        ignore: The headings and the names of side files to leave unread. They may hold wildcards.
        dialect: The name of the link table's dialect, or None to recognise it.
    """

    units: Units = field(default_factory=Units)
    decimal: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    dialect: str | None = None
    _applied: set[tuple[str, str]] = field(default_factory=set, repr=False)

    def mapped(self, spellings: list[str]) -> tuple[str, str] | None:
        """Return the entry of `columns` whose name is one of the `spellings` of a column."""
        keys = set(map(heading_key, spellings)) if self.columns else set()
        return next((pair for pair in self.columns.items() if heading_key(pair[0]) in keys), None)

    def note_mapped(self, name: str) -> None:
        """Record that a table had the heading that `columns` gives for `name`."""
        self._applied.add(("columns", name))

    def ignores(self, name: str) -> bool:
        """Whether the user asked to leave this heading or side file unread."""
        name = name.strip().casefold()
        matching = [
            pattern
            for pattern in self.ignore
            if (text := pattern.strip().casefold()) in (name, name.rpartition(".")[0])
            or fnmatchcase(name, text)
        ]
        self._applied.update(("ignore", pattern) for pattern in matching)
        return bool(matching)

    def refuse_idle(self) -> None:
        """Refuse an entry of `columns` or `ignore` that changed nothing, as if misspelt."""
        for name, heading in self.columns.items():
            if ("columns", name) not in self._applied:
                raise InputError(
                    f"The column mapping {name}={heading} fits no table: none has the heading "
                    f"{heading!r}, or it takes no column named {name!r}. Write NAME=HEADING, with "
                    "a name such as from, to, capacity, free_flow_time, zone_id, origin or trips."
                )
        for pattern in self.ignore:
            if ("ignore", pattern) not in self._applied:
                raise InputError(
                    f"ignore names {pattern!r}, which is no heading and no side file of this "
                    "network. Correct it, or leave it out."
                )
