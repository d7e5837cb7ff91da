"""`equilearn attack` finds the false reports or the hijacked signals that do the most harm."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from typer import Option

from equilearn._util.errors import InputError
from equilearn.cli import flags


def attack(
    *,
    links: Annotated[
        int | None, Option(metavar="K", help="The most links to report falsely.")
    ] = None,
    add: Annotated[
        float | None, Option(metavar="X", help="The size of each report, in the unit of time.")
    ] = None,
    believers: Annotated[
        float, Option(metavar="SHARE", help="The share of drivers who believe the reports.")
    ] = 1.0,
    hijack: Annotated[
        int | None, Option(metavar="K", help="The most signals to hijack, in place of reports.")
    ] = None,
    verify: Annotated[
        int, Option(metavar="N", help="The most links or signals that the remedy makes safe.")
    ] = 3,
    search: flags.SearchFlags,
    network: flags.NetworkFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Find the few false reports, or hijacked signals, that hurt most, and the remedy.

    The results are report.html, summary.json, attack.csv, remedy.csv, links.csv and the scenario
    replay.toml.
    """
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice
    from equilearn.cli.study_delivery import StudyDelivery
    from equilearn.report.studies.attack import attack_brief
    from equilearn.roads.studies.searches.attack import Attack, worst_attack, worst_hijack
    from equilearn.scenarios.outputs.study_files import ATTACK_FILES, attack_writers
    from equilearn.scenarios.solving import roads_of

    chosen = search.arguments()
    find: Callable[..., Attack]
    if hijack is None and links is not None and add is not None:
        find = partial(worst_attack, links=links, add=add, believers=believers, **chosen)
    elif hijack is None:
        raise InputError("Give --links K and --add X for false reports, or --hijack K for signals.")
    elif (links, add, believers, chosen["candidates"]) == (None, None, 1, None):
        find = partial(worst_hijack, signals=hijack, solves=search.solves)
    else:
        raise InputError("--hijack takes no --links, --add, --believers or candidates.")
    scenario = road_scenario(network)
    delivery = StudyDelivery(output, scenario, ATTACK_FILES)
    with compile_notice():
        found = find(roads_of(scenario), verify=verify, threads=threads)
        delivery.deliver(attack_brief(found), partial(attack_writers, found, scenario))
