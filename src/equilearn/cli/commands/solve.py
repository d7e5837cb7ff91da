"""`equilearn solve` solves a static traffic assignment problem."""

from typing import Annotated, Literal

from typer import Exit, Option

from equilearn.cli import flags
from equilearn.cli.exit_status import FELL_SHORT, INTERRUPTED


def solve(
    *,
    gap: Annotated[float, Option(metavar="G", help="The relative gap to reach.")] = 1e-8,
    objective: Annotated[
        Literal["user", "system"], Option(help="The user equilibrium, or the system optimum.")
    ] = "user",
    max_sweeps: Annotated[
        int | None, Option(metavar="N", help="Stop after this many iterations.")
    ] = None,
    max_seconds: Annotated[float | None, Option(metavar="S", help="Stop after this long.")] = None,
    network: flags.NetworkFlags,
    avoid: flags.Avoid = None,
    app_share: flags.AppShare = None,
    start: flags.Start = None,
    counts: flags.CountFlags,
    threads: flags.Threads = None,
    output: flags.RunOutputFlags,
    routes: Annotated[bool, Option("--routes", help="Also write routes.csv.")] = False,
    skims: Annotated[
        bool, Option("--skims", help="Also write skims.csv: each pair's cost.")
    ] = False,
    omx: Annotated[bool, Option("--omx", help="Also write skims.omx, for all zones.")] = False,
    select_link: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Also write select_link.csv: who uses this link. Repeatable."),
    ] = None,
    price_of_anarchy: Annotated[
        bool, Option("--price-of-anarchy", help="Also compare equilibrium and optimum.")
    ] = False,
    worth: Annotated[
        bool, Option("--worth", help="Find what a toll or capacity on each link would save.")
    ] = False,
) -> None:
    """Find the equilibrium of a road network, or its system optimum."""
    from equilearn.cli.delivery import Delivery
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice
    from equilearn.scenarios import solving
    from equilearn.scenarios.app_users import with_signs
    from equilearn.scenarios.outputs.worth_files import WORTH, add_worth

    scenario = with_signs(road_scenario(network), flags.avoided_types(avoid), app_share)
    extra = solving.ExtraFiles(routes, skims, omx, select_link or ())
    delivery = Delivery(output, scenario, counts, start)
    delivery.check_files(extra.names() + [WORTH] * (worth and output.out is not None))
    with compile_notice():
        roads = solving.roads_of(scenario)
        roads.network.select(extra.select_link)  # refuses an unknown id before the solve
        delivery.check_map(roads.network)
        limits = {"max_sweeps": max_sweeps, "max_seconds": max_seconds}
        solution = solving.solve_scenario(
            scenario, roads, gap, objective, start, price_of_anarchy, threads=threads, **limits
        )
        writers = extra.writers(roads, solution)
        if worth and solution.status == "converged":
            writers |= add_worth(roads, solution)
        delivery.deliver(solution, writers)
    if solution.status != "converged":
        raise Exit(INTERRUPTED if solution.status == "interrupted" else FELL_SHORT)
