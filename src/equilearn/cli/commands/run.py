"""`equilearn run` plays a scenario of any kind."""

from typing import Annotated

from typer import Option

from equilearn.cli import flags


def run(
    *,
    scenario: flags.ScenarioFlags,
    play: flags.PlayFlags,
    counts: flags.CountFlags,
    threads: flags.Threads = None,
    output: flags.RunOutputFlags,
    log: Annotated[
        bool, Option("--log", help="Also write choices.csv: every round's play, as fit reads it.")
    ] = False,
) -> None:
    """Play a scenario."""
    from equilearn.cli.delivery import play_and_deliver
    from equilearn.cli.loading import named_scenario

    play_and_deliver(named_scenario(scenario).changed(play.changes()), output, counts, threads, log)
