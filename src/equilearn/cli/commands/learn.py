from typing import Annotated

from typer import Context, Option

from equilearn.cli import options


def learn(
    context: Context,
    network: options.Network,
    demand: options.Demand = None,
    rounds: options.Rounds = None,
    rule: Annotated[
        str | None, Option(metavar="NAME", help="hedge (the default), euclidean, replicator, ...")
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="SD", help="Noise on each link's cost, as a share of it.")
    ] = None,
    seed: options.Seed = None,
    replicates: options.Replicates = None,
    toll_factor: options.TollFactor = None,
    distance_factor: options.DistanceFactor = None,
    drop_unreachable: options.DropUnreachable = False,
    length_unit: options.LengthUnit = None,
    speed_unit: options.SpeedUnit = None,
    matrix: options.Matrix = None,
    lookup: options.Lookup = None,
    decimal: options.Decimal = None,
    start: options.Start = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    out: options.Out = None,
    as_json: options.Json = False,
    geojson: options.GeoJson = False,
    tntp: options.Tntp = False,
) -> None:
    """Let travellers learn their routes, day by day."""
    from equilearn.cli.delivery import Delivery
    from equilearn.cli.roads import road_scenario

    changes = {
        "rounds": rounds,
        "replicates": replicates,
        "seed": seed,
        "players.rule": rule,
        "game.relative_noise": noise,
        "game.start": start and start.absolute(),
    }
    scenario = road_scenario(context.params).changed(changes)
    Delivery(out, as_json, geojson, tntp).play(scenario, threads)
