"""The report of a run or a solve: one HTML page that needs no other file and no network."""

from collections.abc import Callable

import tomli_w

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike, replacing
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import RunOrSolution
from equilearn.report import svg
from equilearn.report.charts import charts
from equilearn.report.charts.of_signals import signal_charts
from equilearn.report.comparison_page import comparison_html
from equilearn.report.counts.figures import count_pins, count_section
from equilearn.report.headline import headline_of
from equilearn.report.maps.page_data import run_map
from equilearn.report.signals import has_signals, signal_table_for_page
from equilearn.report.studies.attack import attack_brief
from equilearn.report.studies.brief import Brief, brief_html
from equilearn.report.studies.calibration import calibration_brief
from equilearn.report.studies.tolls import tolls_brief
from equilearn.report.summary import summarize
from equilearn.report.templating import render
from equilearn.report.units import Units
from equilearn.report.words import what_was_read
from equilearn.roads.model.counts import Counts
from equilearn.roads.results.count_fit import count_fit, counted_links
from equilearn.roads.studies.calibration.calibrate import Calibration
from equilearn.roads.studies.comparison import Comparison
from equilearn.roads.studies.searches.attack import Attack
from equilearn.roads.studies.searches.tolls import TollPlan

Study = Comparison | Calibration | TollPlan | Attack
_BRIEFS: dict[type, Callable[..., Brief]] = {
    Calibration: calibration_brief,
    TollPlan: tolls_brief,
    Attack: attack_brief,
}
#: Every player may have a rule of its own, so the page lists only the first ones.
_MOST_RULES = 20
#: On roads, these charts are about the model and not the traffic, and come at the end.
_OF_CONVERGENCE = "relative_gap", "signal_gap", "regret", "distance", "objective"


@checked
def write_report(
    result: Study | RunOrSolution, path: PathLike, *, counts: Counts | None = None
) -> None:
    """Write the report of a run, a solve or a study as one HTML file, which works offline.

    The page says in words what happened, charts the recorded measures, and ends with what is
    needed to repeat the run. For a road network it also has a map and tables of the traffic.

    Args:
        result: A result of `play`, `solve`, `compare`, `calibrate`, `best_tolls`, `worst_attack`
            or `worst_hijack`.
        path: The file to write. An earlier file is replaced only when the new one is complete.
        counts: Traffic counts to compare the flows with, as `count_fit` does.
    """
    if isinstance(result, Result):
        page = report_html(result, counts)
    elif counts is not None:
        raise InputError("counts are for a run or a solve. Give one of the study's solutions.")
    elif isinstance(result, Comparison):
        page = comparison_html(result)
    else:
        page = brief_html(_BRIEFS[type(result)](result))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def report_html(result: Result, counts: Counts | None = None) -> str:
    """Return the page that `write_report` writes."""
    summary, scenario = summarize(result, counts=counts), result.meta.get("scenario", {})
    game, keys = summary["game"], scenario.get("keys")
    headline, units = headline_of(result, summary), Units.of(game)
    every, late = [units.applied_to(chart) for chart in charts(result)], []
    if headline.convergence:
        late = [c.name for c in every if c.name in _OF_CONVERGENCE or not result.has_rounds]
    pins, fitted = [], None
    if counts is not None:
        fit = count_fit(result, counts)
        pins, fitted = [count_pins(fit, counted_links(result, counts).matrix)], count_section(fit)
        headline.findings.append(fitted["words"][0])
    return render(
        "report.html",
        title=scenario.get("name") or game.get("name") or f"A {game['kind']} game",
        description=(keys or {}).get("description"),
        summary=summary,
        headline=headline,
        warnings=summary.get("warnings", ()),
        units=units,
        read=what_was_read(summary),
        charts=[svg.draw(chart) for chart in every if chart.name not in late],
        convergence_charts=[svg.draw(chart) for chart in every if chart.name in late],
        map=run_map(result, pins) if result.has_links else None,
        counts=fitted,
        signal_charts=[svg.draw(chart) for chart in signal_charts(result)],
        signals=signal_table_for_page(result) if has_signals(result) else (),
        scenario=keys and tomli_w.dumps(keys),
        command=scenario.get("command"),
        rules=result.meta.get("rules", [])[:_MOST_RULES],
    )
