"""`equilearn tolls` finds the best few links to toll, and how much."""

from functools import partial
from typing import Annotated

from typer import Option

from equilearn.cli import flags


def tolls(
    *,
    links: Annotated[int, Option(metavar="K", help="The most links to toll.")],
    cap: Annotated[
        float | None, Option(metavar="COST", help="The highest toll, in the unit of time.")
    ] = None,
    search: flags.SearchFlags,
    network: flags.NetworkFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Find the few tolls that save the most travel time.

    The results are report.html, summary.json, tolls.csv, links.csv and the scenario replay.toml.
    """
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice
    from equilearn.cli.study_delivery import StudyDelivery
    from equilearn.report.studies.tolls import tolls_brief
    from equilearn.roads.studies.searches.tolls import best_tolls
    from equilearn.scenarios.outputs.study_files import TOLL_FILES, toll_writers
    from equilearn.scenarios.solving import roads_of, toll_weights

    scenario = road_scenario(network)
    delivery = StudyDelivery(output, scenario, TOLL_FILES)
    with compile_notice():
        roads = roads_of(scenario)
        weights = toll_weights(scenario, roads)
        plan = best_tolls(
            roads, links, cap=cap, weights=weights, threads=threads, **search.arguments()
        )
        delivery.deliver(tolls_brief(plan), partial(toll_writers, plan, scenario))
