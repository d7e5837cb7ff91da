"""Flags that are declared once, and that several commands take."""

import re
from dataclasses import dataclass

import pytest
import typer
from command_line import equilearn

from equilearn.cli.flag_groups import with_groups_expanded
from equilearn.cli.flags import NetworkFlags
from equilearn.cli.loading import road_scenario

NETWORK = (
    "--toll-factor --distance-factor --drop-unreachable --length-unit --speed-unit --matrix "
    "--lookup --decimal --set"
)
PLAY = "--rounds --replicates --seed"


@pytest.mark.parametrize(
    ("command", "shared"),
    [
        ("learn", f"{NETWORK} {PLAY} --geojson --gpkg --tntp"),
        ("solve", f"{NETWORK} --geojson --gpkg --tntp"),
        ("rank", NETWORK),
        ("run", f"{PLAY} --set --geojson --gpkg --tntp"),
        ("sweep", f"{PLAY} --set"),
    ],
)
def test_help_lists_the_shared_flags(command, shared):
    listed = re.findall(r"^  (--[\w-]+)", equilearn(command, "--help").out, re.MULTILINE)
    assert {*shared.split(), "--out", "--json"} <= set(listed)


def test_a_new_field_is_a_flag_that_reaches_its_scenario_key():
    @dataclass(frozen=True)
    class Extended(NetworkFlags):
        demand_scale: float | None = None

    seen = []

    def command(*, top: int = 1, network: Extended) -> None:
        seen.append((top, road_scenario(network).keys["game"]))

    app = typer.Typer()
    app.command()(with_groups_expanded(command))
    app(["braess", "--demand-scale", "2", "--top", "3"], standalone_mode=False)
    assert seen == [(3, {"kind": "roads", "network": "braess", "demand_scale": 2})]


def test_a_flag_of_zero_overrides_a_setting_and_a_flag_that_is_off_does_not():
    settings = ["game.toll_factor=5", "game.drop_unreachable=true"]
    game = road_scenario(NetworkFlags("braess", toll_factor=0.0, settings=settings)).keys["game"]
    assert (game["toll_factor"], game["drop_unreachable"]) == (0, True)
