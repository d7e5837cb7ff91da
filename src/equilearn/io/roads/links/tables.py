"""What a dialect is given to read, and what it must provide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from equilearn.io.roads.headings import Table
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.nodes import Nodes
from equilearn.io.roads.options import Options
from equilearn.io.roads.units import Units
from equilearn.io.tables.header import Columns
from equilearn.io.tables.text_files import File


class VehicleClass(NamedTuple):
    """A class of the demand, for which permissions and tolls are read.

    Attributes:
        name: Its name in results.
        labels: The words that may tell its use: its name, and those of its matrix and file.
        use: The use that the user or a side file states for it, such as "truck".
    """

    name: str = "all"
    labels: tuple[str, ...] = ()
    use: str | None = None


@dataclass(frozen=True, kw_only=True)
class Tables:
    """A network's tables, before any dialect has interpreted them.

    Attributes:
        links: The link table.
        nodes: What the node table states.
        side: The other files beside the link table, by their role, such as "use_group".
        config: The units that config.csv states.
        crs: The coordinate reference system that the files state.
        options: What the user and the settings state.
        classes: The classes of the demand.
        relied_on: What has counted so far, of "lanes", "speeds", "default speeds" and
            "parallel links".
        notes: What has been assumed so far. Each step appends to it.
    """

    links: Table
    nodes: Nodes
    side: Mapping[str, File] = field(default_factory=dict)
    config: Units = field(default_factory=Units)
    crs: str | None = None
    options: Options
    classes: Sequence[VehicleClass]
    relied_on: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


class Dialect(NamedTuple):
    """The way in which one tool, or one specification, writes a network as tables.

    Attributes:
        name: What the option `dialect` calls it.
        title: What the notes call it, after "The links are read as".
        columns: The columns that it reads.
        recognises: Tells from headings and side files whether the tables are in this dialect.
        read: Interprets the tables.
        harmless: A regular expression for the `heading_key` of each column that it leaves unread
            on purpose, though the heading suggests that the column bears on the answer.
    """

    name: str
    title: str
    columns: Columns
    recognises: Callable[[Tables], bool]
    read: Callable[[Tables], NetworkRecord]
    harmless: str = ""
