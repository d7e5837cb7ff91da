"""The report of a comparison: what a scheme changes, with its difference map."""

from equilearn.report.comparison import (
    comparison_findings,
    comparison_tables,
    noise_in_words,
    warnings_of_both,
)
from equilearn.report.headline import Headline
from equilearn.report.maps.page_data import comparison_map
from equilearn.report.summary import summarize
from equilearn.report.templating import render
from equilearn.report.words import how_it_ended, number, what_was_read
from equilearn.roads.studies.comparison import Comparison


def comparison_html(comparison: Comparison) -> str:
    """Return the page of a comparison."""
    sides = {"Base": summarize(comparison.base), "Scheme": summarize(comparison.scheme)}
    endings = {name: f"{name}: {' '.join(how_it_ended(side))}" for name, side in sides.items()}
    short = [endings[name] for name, side in sides.items() if side["status"] != "converged"]
    noise = noise_in_words(comparison)
    headline = Headline(
        findings=[said for said in comparison_findings(comparison) if said not in noise],
        figures=_figures(comparison),
        alert=" ".join(short),
        convergence=(*noise, *endings.values()),
    )
    subject = comparison.meta.get("name") or sides["Base"]["game"]["name"]
    return render(
        "comparison.html",
        title=f"{subject}, without and with the scheme",
        description=comparison.meta.get("description"),
        headline=headline,
        warnings=warnings_of_both(*sides.values()),
        changes=comparison.meta["changes"],
        is_study=False,
        map=comparison_map(comparison),
        tables=comparison_tables(comparison),
        read=what_was_read(sides["Base"]),
        version=sides["Base"]["version"],
        seconds=comparison.meta["seconds"],
    )


def _figures(comparison: Comparison) -> tuple[tuple[str, str], ...]:
    """Return the main figures. Stranded trips would look like a saving, so they stand alone."""
    meta = comparison.meta
    if meta["stranded"]:
        return ((number(meta["stranded"]), "trips lose their route"),)
    figures = []
    for name, meaning in ("time", "of travel"), ("distance", "driven"):
        if change := meta[f"{name}_change"]:
            unit = meta["units"][name].removeprefix("vehicles x ")
            figures.append(
                (f"{'+' if change > 0 else '−'}{number(abs(change))}", f"{unit} {meaning}")
            )
    winners, losers = (number(meta[name]) for name in ("winners", "losers"))
    return *figures, (winners, "trips gain"), (losers, "trips lose")
