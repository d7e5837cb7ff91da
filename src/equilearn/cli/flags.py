"""The arguments and flags that several commands share.

A single flag is an annotated type. Flags that go together are the fields of a dataclass, which a
command takes as one parameter. A field that is added here appears in every command that takes
its dataclass.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from equilearn._util.errors import InputError

Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Threads = Annotated[int | None, Option(metavar="N", help="By default, one per core.")]
Seed = Annotated[
    int | None, Option(metavar="S", help="Fixes every number. By default one is drawn and stated.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, such as game.noise=0.2. Repeatable."),
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark of the tables: . or ,")
]
Start = Annotated[
    Path | None, Option(metavar="RESULT.nc", help="Start from the routes of an earlier solve.")
]


def _pairs(flag: str, form: str, given: list[str] | None) -> dict[str, str]:
    """Split each value of a repeatable flag at its first equals sign."""
    pairs: dict[str, str] = {}
    for text in given or ():
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise InputError(f"Write {flag} as {form}, not {text!r}.")
        if pairs.setdefault(key.lower(), value) != value:
            raise InputError(f"{flag} gives {key} twice. Keep one.")
    return pairs


@dataclass(frozen=True)
class ScenarioFlags:
    """A scenario of any kind, and changes to its keys."""

    scenario: Annotated[
        str, Argument(metavar="SCENARIO", help="A TOML file, or the name of an example.")
    ]
    settings: Settings = None


@dataclass(frozen=True)
class NetworkFlags:
    """A road network with its demand, and how to read them.

    Each field between `demand` and `settings` sets the key of the same name in the scenario's
    `[game]` table.
    """

    network: Annotated[
        str,
        Argument(
            metavar="NETWORK",
            help="A TNTP file, a TNTP or GMNS folder, a link table, a scenario on roads, "
            "or a name such as sioux-falls or city.",
        ),
    ]
    demand: Annotated[
        list[str] | None,
        Argument(metavar="DEMAND", help="Trips as TNTP, a table or OMX; a file for each class."),
    ] = None
    toll_factor: Annotated[
        float | None, Option(metavar="F", help="The time that a unit of toll costs.")
    ] = None
    distance_factor: Annotated[
        float | None, Option(metavar="F", help="The time that a unit of length costs.")
    ] = None
    drop_unreachable: Annotated[
        bool, Option("--drop-unreachable", help="Leave out, and count, trips that have no route.")
    ] = False
    length_unit: Annotated[
        str | None, Option(metavar="UNIT", help="The unit of the links' lengths.")
    ] = None
    time_unit: Annotated[
        str | None,
        Option(metavar="UNIT", help="The unit of the links' times, if it is not stated."),
    ] = None
    speed_unit: Annotated[
        str | None, Option(metavar="UNIT", help="The unit of the links' speeds.")
    ] = None
    matrix: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The matrix to read of an OMX file. Repeat it for each class."),
    ] = None
    lookup: Annotated[
        str | None, Option(metavar="NAME", help="The zone ids to read of an OMX file.")
    ] = None
    decimal: Decimal = None
    zones: Annotated[
        str | None, Option(metavar="FILE", help="Zones as points or polygons, to attach.")
    ] = None
    connectors: Annotated[
        int | None, Option(metavar="N", help="How many nodes each zone is attached to.")
    ] = None
    crs: Annotated[
        str | None, Option(metavar="CODE", help="The coordinates' system, such as EPSG:2263.")
    ] = None
    directions: Annotated[
        str | None, Option(metavar="one-way|two-way", help="For links that state neither.")
    ] = None
    snap: Annotated[
        float | None, Option(metavar="METRES", help="How near lines must come to meet.")
    ] = None
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME=HEADING", help="The heading of a column. Repeatable."),
    ] = None
    ignore: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A heading or a side file to leave unread. Repeatable."),
    ] = None
    dialect: Annotated[
        str | None, Option(metavar="NAME", help="The link table's dialect, such as gmns or plain.")
    ] = None
    uses: Annotated[
        list[str] | None,
        Option("--use", metavar="CLASS=USE", help="A class's use, such as truck. Repeatable."),
    ] = None
    through_zones: Annotated[
        str | None, Option(metavar="allow|forbid", help="Whether routes may pass through zones.")
    ] = None
    turns: Annotated[
        str | None,
        Option(metavar="FILE", help="Turn bans and penalties: from_link,to_link,penalty."),
    ] = None
    u_turns: Annotated[
        str | None, Option(metavar="allow|forbid", help="Whether routes may make U-turns.")
    ] = None
    signals: Annotated[
        str | None, Option(metavar="fixed|learn", help="Whether the signals of GMNS tables learn.")
    ] = None
    timing_plan: Annotated[
        list[str] | None,
        Option(metavar="ID", help="The id or time of a GMNS timing plan to use. Repeatable."),
    ] = None
    settings: Settings = None

    def changes(self) -> dict[str, Any]:
        """Return the scenario keys that the flags set. A flag that is off leaves its key alone."""
        values = asdict(self) | {
            "matrix": self.matrix[0] if self.matrix and len(self.matrix) == 1 else self.matrix,
            "columns": _pairs("--column", "NAME=HEADING", self.columns),
            "uses": _pairs("--use", "CLASS=USE", self.uses),
        }
        return {
            f"game.{name}": value or None if isinstance(value, list | dict) else value
            for name, value in values.items()
            if name not in ("network", "demand", "settings") and value is not False
        }


@dataclass(frozen=True)
class CountFlags:
    """Traffic counts, and how to read them."""

    counts: Annotated[
        Path | None, Option(metavar="FILE", help="Traffic counts: link,count or from,to,count.")
    ] = None
    count_column: Annotated[
        list[str] | None,
        Option(metavar="NAME=HEADING", help="The heading of a column of the counts. Repeatable."),
    ] = None
    count_ignore: Annotated[
        list[str] | None,
        Option(metavar="HEADING", help="A column of the counts to leave unread. Repeatable."),
    ] = None

    def columns(self) -> dict[str, str]:
        """Return the heading that `--count-column` gives each column."""
        return _pairs("--count-column", "NAME=HEADING", self.count_column)


@dataclass(frozen=True)
class SearchFlags:
    """Where and how long a search for a few links looks."""

    candidate: Annotated[
        list[str] | None, Option(metavar="ID", help="Choose only among such links. Repeatable.")
    ] = None
    candidate_type: Annotated[
        list[str] | None,
        Option(metavar="TYPE", help="Choose only among links of such types. Repeatable."),
    ] = None
    solves: Annotated[
        int | None, Option(metavar="N", help="About how many solves the search may make.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """Return the arguments `candidates` and `solves` of the search."""
        from equilearn.roads.schemes.selection import Links

        ids, types = self.candidate or None, self.candidate_type or None
        return {
            "candidates": Links(ids, type=types) if ids or types else None,
            "solves": self.solves,
        }


Avoid = Annotated[
    list[str] | None,
    Option(
        metavar="TYPE=F",
        help="Drivers who follow signs see such links as F free times longer. Repeatable.",
    ),
]
AppShare = Annotated[
    float | None, Option(metavar="S", help="The share of drivers who use an app and not signs.")
]


def avoided_types(given: list[str] | None) -> dict[str, float]:
    """Return the multiple that `--avoid` gives each link type."""
    pairs = _pairs("--avoid", "TYPE=F, such as residential=2", given)
    try:
        return {kind: float(multiple) for kind, multiple in pairs.items()}
    except ValueError:
        raise InputError(
            f"--avoid needs a number after each type, as in residential=2, and got {given}."
        ) from None


@dataclass(frozen=True)
class PlayFlags:
    """How much to play, and with which seed. Each field sets the scenario key of the same name."""

    rounds: Annotated[int | None, Option(metavar="N", help="How many rounds to play.")] = None
    replicates: Annotated[int | None, Option(metavar="R", help="How many replicates to play.")] = (
        None
    )
    seed: Seed = None

    def changes(self) -> dict[str, Any]:
        """Return the scenario keys that the flags set, with None for a flag that is not given."""
        return asdict(self)


@dataclass(frozen=True)
class OutputFlags:
    """Where the results go."""

    out: Annotated[Path | None, Option(metavar="DIR", help="Write the results to this folder.")] = (
        None
    )
    as_json: Json = False


@dataclass(frozen=True)
class RunOutputFlags(OutputFlags):
    """Where the results of a run or a solve go, and the extra formats for its link flows."""

    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the results and report.html to this folder.")
    ] = None
    geojson: Annotated[
        bool, Option("--geojson", help="Also write links.geojson, in longitude and latitude.")
    ] = False
    gpkg: Annotated[bool, Option("--gpkg", help="Also write links.gpkg, a GeoPackage.")] = False
    tntp: Annotated[bool, Option("--tntp", help="Also write flow.tntp, a TNTP flow file.")] = False
