"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Out = Annotated[
    Path | None, Option(metavar="DIR", help="Write the results and report.html to this folder.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Threads = Annotated[int | None, Option(metavar="N", help="By default, one per core.")]
Rounds = Annotated[int | None, Option(metavar="N", help="How many rounds to play.")]
Replicates = Annotated[int | None, Option(metavar="R", help="How many independent runs to play.")]
Seed = Annotated[
    int | None, Option(metavar="S", help="Fixes every number. By default one is drawn and stated.")
]
ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A TOML file, or the name of an example.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, such as game.noise=0.2. Repeatable."),
]
GeoJson = Annotated[bool, Option("--geojson", help="Also write links.geojson, for a GIS.")]
Tntp = Annotated[bool, Option("--tntp", help="Also write flow.tntp, a TNTP flow file.")]

Network = Annotated[
    str,
    Argument(
        metavar="NETWORK",
        help="A TNTP file, a TNTP or GMNS folder, a link table, a scenario on roads, "
        "or a name such as sioux-falls or city.",
    ),
]
Demand = Annotated[
    list[str] | None,
    Argument(metavar="DEMAND", help="Trips as TNTP, a table or OMX; a file for each class."),
]
TollFactor = Annotated[
    float | None, Option(metavar="F", help="The time that a unit of toll costs.")
]
DistanceFactor = Annotated[
    float | None, Option(metavar="F", help="The time that a unit of length costs.")
]
DropUnreachable = Annotated[
    bool, Option("--drop-unreachable", help="Leave out, and count, trips that have no route.")
]
LengthUnit = Annotated[str | None, Option(metavar="UNIT", help="The unit of the links' lengths.")]
SpeedUnit = Annotated[str | None, Option(metavar="UNIT", help="The unit of the links' speeds.")]
Matrix = Annotated[str | None, Option(metavar="NAME", help="The matrix to read of an OMX file.")]
Lookup = Annotated[str | None, Option(metavar="NAME", help="The zone ids to read of an OMX file.")]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark of the tables: . or ,")
]
Start = Annotated[
    Path | None, Option(metavar="RESULT.nc", help="Start from the routes of an earlier solve.")
]
