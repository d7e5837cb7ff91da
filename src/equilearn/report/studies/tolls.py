"""Presents the tolls that `best_tolls` found."""

from typing import Any

from equilearn._util.words import counted
from equilearn.report.maps.page_data import comparison_map
from equilearn.report.maps.pins import chosen_links
from equilearn.report.studies.brief import Brief, study_summary
from equilearn.report.studies.chosen_links import link_positions, links_written
from equilearn.report.units import Units
from equilearn.report.words import number
from equilearn.roads.studies.searches.confirming import GAP
from equilearn.roads.studies.searches.tolls import TollPlan


def tolls_brief(plan: TollPlan) -> Brief:
    meta, links, base = plan.meta, plan.links, plan.comparison.base
    summary = study_summary(base, meta, links=links.to_dict("records"))
    units = Units.of(summary["game"])
    total, each = units.total_time, units.trip_time

    def drawings() -> dict[str, Any]:
        tolls = zip(link_positions(base, links["link"]), links["add"], strict=True)
        pins = chosen_links("Links", "tolled", "$", {at: f"Toll of {each(t)}" for at, t in tolls})
        return {"map": comparison_map(plan.comparison, [pins] if len(links) else [])}

    figures = [(total.figure(meta["saving"]), f"{total.name} saved")]
    if meta["share"] is not None:
        figures.append((f"{meta['share']:.0%}", "of the optimum's saving"))
    method = [
        f"The search made {counted(meta['solves'], 'solve')} among "
        f"{counted(meta['candidates'], 'candidate link')}. It is local, so better tolls may exist.",
        f"Each total comes from a cold solve to a relative gap of {GAP:g}.",
    ]
    tables = {"The tolls": links_written(links, "Toll", each)}
    findings = _findings(plan, units)
    return Brief("the best tolls", summary, findings, tuple(figures), tables, method, drawings)


def _findings(plan: TollPlan, units: Units) -> list[str]:
    meta, count, total = plan.meta, len(plan.links), units.total_time
    before, after = (total(meta[f"{name}_travel_time"], 7) for name in ("base", "total"))
    optimum = "The system optimum saves no time."
    if meta["share"] is not None:
        most = total(meta["base_travel_time"] - meta["optimum_travel_time"])
        optimum = f"The system optimum would save {most}."
    if not count:
        return [f"No toll was found that lowers the total travel time of {before}.", optimum]
    said = [
        f"Tolling {counted(count, 'link')} lowers total travel time from {before} to {after}, "
        f"by {number(100 * meta['saving'] / meta['base_travel_time'], 3)}%.",
        optimum if meta["share"] is None else f"{optimum} The tolls win {meta['share']:.1%} of it.",
        f"Drivers pay tolls that are worth {total(meta['revenue'])} to them, which is a transfer.",
    ]
    if count < meta["most_links"] and meta["status"] == "converged":
        said.append("No further toll was found to save time.")
    return said
