"""`equilearn rank` ranks links by the harm of a closure or a false report, or else signals."""

from typing import Annotated, Literal

from typer import Exit, Option

from equilearn.cli import flags
from equilearn.cli.exit_status import FELL_SHORT


def rank(
    *,
    harm: Annotated[
        Literal["closure", "false-report", "signal"],
        Option(help="What happens to each link in turn, or that each signal is hijacked."),
    ] = "closure",
    add: Annotated[
        float | None,
        Option(metavar="COST", help="The size of a false report. By default, the link's time."),
    ] = None,
    link: Annotated[
        list[str] | None, Option(metavar="ID", help="Try only this link. Repeatable.")
    ] = None,
    signal: Annotated[
        list[str] | None, Option(metavar="NAME", help="Try only this signal. Repeatable.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many rows to print.")] = 10,
    gap: Annotated[float, Option(metavar="G", help="The relative gap of each solve.")] = 1e-8,
    max_sweeps: Annotated[int, Option(metavar="N", help="Stop a solve after this many.")] = 1000,
    network: flags.NetworkFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Rank the links whose loss or misreporting hurts most, or the signals.

    The results are ranking.csv and summary.json.
    """
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice, print_json
    from equilearn.report.ranking import ranking_in_words, summarize_ranking
    from equilearn.roads.studies.ranking import rank_links
    from equilearn.scenarios.inputs import input_files
    from equilearn.scenarios.outputs.folder import check_folder
    from equilearn.scenarios.outputs.ranking_files import FILES, write_ranking
    from equilearn.scenarios.solving import roads_of

    scenario = road_scenario(network)
    if output.out is not None:
        check_folder(output.out, FILES, input_files(scenario))
    with compile_notice():
        roads = roads_of(scenario)
        ranking = rank_links(
            roads,
            harm,
            add=add,
            links=link or None,
            signals=signal or None,
            gap=gap,
            max_sweeps=max_sweeps,
            threads=threads,
        )
    if not output.as_json:
        print(*ranking_in_words(ranking, top), sep="\n")
    if output.out is not None:
        write_ranking(ranking, output.out)
    if output.as_json:
        print_json(summarize_ranking(ranking))
    if ranking.meta["status"] != "converged":
        raise Exit(FELL_SHORT)
