"""`equilearn learn` plays day-to-day route choice on a road network."""

from typing import Annotated

from typer import Option

from equilearn.cli import flags


def learn(
    *,
    rule: Annotated[
        str | None, Option(metavar="NAME", help="hedge (the default), euclidean, replicator, ...")
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="SD", help="Noise on each link's cost, as a share of it.")
    ] = None,
    play: flags.PlayFlags,
    network: flags.NetworkFlags,
    avoid: flags.Avoid = None,
    app_share: flags.AppShare = None,
    start: flags.Start = None,
    counts: flags.CountFlags,
    threads: flags.Threads = None,
    output: flags.RunOutputFlags,
) -> None:
    """Let travellers learn their routes, day by day."""
    from equilearn.cli.delivery import play_and_deliver
    from equilearn.cli.loading import refuse_overridden, road_scenario
    from equilearn.scenarios.app_users import with_signs

    changes = play.changes() | {
        "players.rule": rule,
        "game.relative_noise": noise,
        "game.start": start and start.absolute(),
    }
    scenario = with_signs(road_scenario(network), flags.avoided_types(avoid), app_share)
    scenario = scenario.changed(changes)
    if noise is not None:
        refuse_overridden(scenario, "--noise", "relative_noise")
    play_and_deliver(scenario, output, counts, threads)
