"""`equilearn calibrate` fits the demand to traffic counts."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from equilearn._util.errors import InputError
from equilearn.cli import flags


def calibrate(
    *,
    counts: flags.CountFlags,
    count_error: Annotated[
        float, Option(metavar="SHARE", help="A count's error, besides its square root.")
    ] = 0.03,
    folds: Annotated[
        int, Option(metavar="N", help="Hold out each of N parts of the counts in turn, or 0.")
    ] = 5,
    zone_totals: Annotated[
        Path | None,
        Option(metavar="FILE", help="In place of a demand: zone,productions,attractions."),
    ] = None,
    decay_time: Annotated[
        float | None, Option(metavar="T", help="The gravity model's, with --zone-totals.")
    ] = None,
    network: flags.NetworkFlags,
    threads: flags.Threads = None,
    output: flags.OutputFlags,
) -> None:
    """Adjust the demand to traffic counts, and test it on counts that are held out.

    The results are demand.csv, which solve reads, report.html, summary.json, tables of the factors
    and of the fit, and the scenario replay.toml.
    """
    from equilearn.cli.loading import named_counts, road_scenario
    from equilearn.cli.printing import compile_notice
    from equilearn.cli.study_delivery import StudyDelivery
    from equilearn.report.studies.calibration import calibration_brief
    from equilearn.roads.studies.calibration.calibrate import calibrate as fit_demand
    from equilearn.scenarios.outputs.study_files import CALIBRATION_FILES, calibration_writers
    from equilearn.scenarios.solving import roads_of

    scenario = road_scenario(network)
    if counts.counts is None or (observed := named_counts(counts, scenario)) is None:
        raise InputError("Give the counts to fit the demand to, as --counts FILE.")
    if zone_totals is not None:
        scenario.plan()  # refuses faulty keys before they are looked at
        game = scenario.keys["game"]
        own = [table for table in game.get("classes", ()) if "share" not in table]
        if own or game.get("demand") or game.get("trips"):
            raise InputError(
                "Give either a demand or --zone-totals, and not both. With zone totals, a "
                "scenario's classes must each take a share."
            )
        gravity = {"totals": zone_totals.absolute(), "decay_time": decay_time}
        scenario = scenario.changed({"game.gravity": gravity})
    elif decay_time is not None:
        raise InputError("--decay-time is for the gravity model, and needs --zone-totals FILE.")
    delivery = StudyDelivery(output, scenario, CALIBRATION_FILES, [counts.counts])
    with compile_notice():
        roads = roads_of(scenario)
        found = fit_demand(roads, observed, count_error=count_error, folds=folds, threads=threads)
        delivery.deliver(calibration_brief(found), partial(calibration_writers, found, scenario))
