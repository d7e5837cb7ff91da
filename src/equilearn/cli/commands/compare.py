"""`equilearn compare` appraises a scheme against its base."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Argument, Exit, Option

from equilearn.cli import flags
from equilearn.cli.exit_status import FELL_SHORT


@dataclass(frozen=True)
class ComparedFlags(flags.NetworkFlags):
    """One scenario or two. The flags of the network apply to both."""

    network: Annotated[
        str, Argument(metavar="SCENARIO", help="A scenario on roads, an example, or a network.")
    ]
    demand: Annotated[
        list[str] | None, Option(metavar="FILE", help="The trips. Repeat it for each class.")
    ] = None
    other: Annotated[
        str | None, Argument(metavar="OTHER", help="The scheme, if SCENARIO is only the base.")
    ] = None

    def changes(self) -> dict[str, Any]:
        return {key: value for key, value in super().changes().items() if key != "game.other"}


def compare(
    *,
    gap: Annotated[float, Option(metavar="G", help="The relative gap of both solves.")] = 1e-8,
    max_sweeps: Annotated[int, Option(metavar="N", help="Stop a solve after this many.")] = 1000,
    network: ComparedFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Compare a scenario without and with its [[changes]], or two scenarios.

    The results are report.html, summary.json, both solutions, and tables by link, road type, class
    and zone.
    """
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice, print_json
    from equilearn.report.comparison import comparison_in_words, summarize_comparison
    from equilearn.scenarios.comparing import compare_scenarios
    from equilearn.scenarios.inputs import input_files
    from equilearn.scenarios.outputs.comparison_files import FILES, write_comparison
    from equilearn.scenarios.outputs.folder import check_folder

    names = [network.network, *filter(None, [network.other])]
    scenarios = [road_scenario(replace(network, network=name)) for name in names]
    inputs = []
    if output.out is not None:
        inputs = [file for scenario in scenarios for file in input_files(scenario)]
        check_folder(output.out, FILES, inputs)
    with compile_notice():
        comparison = compare_scenarios(*scenarios, gap=gap, max_sweeps=max_sweeps, threads=threads)
    if not output.as_json:
        print(*comparison_in_words(comparison), sep="\n")
    if output.out is not None:
        write_comparison(comparison, output.out, inputs)
        if not output.as_json:
            print(f"Open {output.out / 'report.html'} for the report.")
    if output.as_json:
        print_json(summarize_comparison(comparison))
    if comparison.meta["status"] != "converged":
        raise Exit(FELL_SHORT)
