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
