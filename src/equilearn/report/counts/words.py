"""Says in sentences how well flows fit traffic counts."""

from equilearn._util.words import counted
from equilearn.report.words import Summary, number
from equilearn.roads.results.count_fit import EXPECTED_SHARE


def counts_in_words(fit: Summary | None) -> list[str]:
    """Describe what `summarize_fit` returned, the main finding first. None gives no words."""
    if fit is None:
        return []
    share, worst = fit["geh_under_5"], fit["worst"]
    good = f"{round(share * fit['counts']):,} of {counted(fit['counts'], 'count')} ({share:.1%})"
    verdict = "meets" if share >= EXPECTED_SHARE else "falls short of"
    said = [f"GEH is under 5 on {good}, which {verdict} the usual {EXPECTED_SHARE:.0%}."]
    if fit["percent_rmse"] is not None:
        correlation = "" if fit["r_squared"] is None else f", R² is {fit['r_squared']:.3f}"
        said.append(
            f"%RMSE is {fit['percent_rmse']:.1f}{correlation}, and the flows total "
            f"{fit['flow_over_count']:.1%} of the counts."
        )
    said.append(f"The worst fit is on link {worst['link']}: {_row(worst)}.")
    if lines := fit["screenlines"]:
        line = max(lines, key=lambda row: row["geh"])
        which = f"The worst of {len(lines):,} screenlines" if lines[1:] else "The screenline"
        said.append(f"{which}, {line['screenline']}, has {_row(line)}.")
    return said


def _row(row: Summary) -> str:
    flow, count = (number(round(row[name], 1)) for name in ("flow", "count"))
    return f"a flow of {flow} for a count of {count} (GEH {row['geh']:.1f})"
