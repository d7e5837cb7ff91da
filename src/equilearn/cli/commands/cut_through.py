"""`equilearn cut-through` measures through traffic on side streets against the share of apps."""

from typing import Annotated

from typer import Exit, Option

from equilearn._util.errors import InputError
from equilearn.cli import flags
from equilearn.cli.exit_status import FELL_SHORT


def cut_through(
    *,
    avoid: flags.Avoid = None,
    shares: Annotated[
        str | None,
        Option(metavar="S,S,...", help="The shares of app users. By default 0, 0.1, ..., 1."),
    ] = None,
    gap: Annotated[float, Option(metavar="G", help="The relative gap of each solve.")] = 1e-6,
    network: flags.NetworkFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Measure through traffic on side streets as more drivers use an app.

    A scenario's [[changes]] give a second curve. The results are curve.csv, curve.png, report.html
    and summary.json.
    """
    from equilearn.cli.loading import road_scenario
    from equilearn.cli.printing import compile_notice, print_json
    from equilearn.report.cut_through import curve_as_text, summarize_curve
    from equilearn.roads.studies.app_shares import SHARES
    from equilearn.scenarios.app_users import scenario_curve, with_signs
    from equilearn.scenarios.inputs import input_files
    from equilearn.scenarios.outputs.curve_files import FILES, write_curve
    from equilearn.scenarios.outputs.folder import check_folder

    scenario = with_signs(road_scenario(network), flags.avoided_types(avoid), None)
    inputs = input_files(scenario)
    if output.out is not None:
        check_folder(output.out, FILES, inputs)
    with compile_notice():
        chosen = SHARES if shares is None else _listed(shares)
        curve = scenario_curve(scenario, chosen, gap, threads)
    if not output.as_json:
        print(*curve_as_text(curve), sep="\n")
    if output.out is not None:
        write_curve(curve, output.out, inputs)
    if output.as_json:
        print_json(summarize_curve(curve))
    elif output.out is not None:
        print(f"Open {output.out / 'report.html'} for the report.")
    if curve.meta["status"] != "converged":
        raise Exit(FELL_SHORT)


def _listed(shares: str) -> list[float]:
    try:
        return [float(share) for share in shares.split(",")]
    except ValueError:
        raise InputError(f"Write --shares as numbers such as 0,0.5,1, not {shares!r}.") from None
