"""Presents a comparison, as JSON values, and as sentences and tables for terminal and page."""

import math
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.units import MINUTES
from equilearn._util.words import counted
from equilearn.report.summary import FORMAT_VERSION, as_json_values, summarize
from equilearn.report.words import Summary, number, what_looks_wrong, what_was_read
from equilearn.roads.results.through_traffic import through_traffic_table
from equilearn.roads.studies.benefits import NOTICEABLE
from equilearn.roads.studies.comparison import Comparison

#: A table shows at most so many types, classes, or zones at each end. The CSV files have all.
_MOST_ROWS, _MOST_ZONES = 12, 5
#: The gap that is advised would make a benefit this many times its noise, if a solve can reach it.
_CLEAR_MARGIN, _TIGHTEST_GAP = 5, 1e-13
#: A gain below this share of the total cost is rounding.
_ROUNDING = 1e-13


def summarize_comparison(comparison: Comparison) -> dict[str, Any]:
    """Return the content of a comparison's summary.json."""
    tables = "by_type", "by_class", "by_zone"
    return as_json_values(
        {
            "format": FORMAT_VERSION,
            **comparison.meta,
            **{name: getattr(comparison, name).to_dict("records") for name in tables},
            "base": summarize(comparison.base),
            "scheme": summarize(comparison.scheme),
        }
    )


def _signed(value: float) -> str:
    return f"{'+' * bool(value > 0)}{number(value + 0.0)}"


def _cost(comparison: Comparison, value: float, digits: int = 4) -> str:
    """Write a cost summed over trips, in vehicle-hours if the unit of time is known."""
    hours = value * comparison.meta["scales"]["time"]
    return f"{number(hours, digits)} {_unit(comparison, 'time')}"


def _gain_or_loss(comparison: Comparison, gain: float) -> str:
    if abs(gain) < _ROUNDING * comparison.base.meta["total_cost"]:
        gain = 0.0
    return f"{'gain' if gain >= 0 else 'lose'} {_cost(comparison, abs(gain))}"


def _unit(comparison: Comparison, of: str) -> str:
    return comparison.meta["units"][of].removeprefix("vehicles x ")


def comparison_findings(comparison: Comparison) -> list[str]:
    """Return what the scheme does in sentences, the main one first and the noise last."""
    meta = comparison.meta
    said = [*_benefit(comparison), *_totals(comparison), *_through_traffic(comparison)]
    if meta["revenue_change"]:
        before, after = (number(s.meta["revenue"], 7) for s in (comparison.base, comparison.scheme))
        net = meta["remaining_benefit"] + meta["toll_cost_change"]
        said.append(f"Toll revenue goes from {before} to {after}, in the tolls' own unit.")
        if not meta["stranded"]:
            outcome = _gain_or_loss(comparison, net)
            said.append(
                f"That is a transfer. Leaving aside the tolls that they pay, users {outcome}."
            )
    said.append(
        f"Of {number(meta['trips'])} trips, {number(meta['winners'])} become cheaper by over "
        f"{NOTICEABLE:.1%}, and {number(meta['losers'])} dearer."
    )
    return [*said, *noise_in_words(comparison)]


def _benefit(comparison: Comparison) -> list[str]:
    meta, said = comparison.meta, []
    if meta["status"] != "converged":
        said.append(
            f"The solver fell short of the gap {meta['target_gap']:g}, so all figures are rough."
        )
    gain = meta["remaining_benefit"]
    outcome = _gain_or_loss(comparison, gain)
    if meta["stranded"]:
        said += [
            f"The scheme leaves {number(meta['stranded'])} trips without a route, so it has no "
            "benefit figure.",
            f"The remaining trips {outcome}. " * bool(comparison.scheme.data.sizes["pair"])
            + "The totals fall by whatever the stranded trips drove, which is no saving.",
        ]
    elif abs(gain) <= meta["noise"]:
        said.append(f"Users {outcome}, which is within the bound on convergence noise.")
    else:
        said.append(f"Users {outcome}.")
    if meta["newly_served"]:
        said.append(
            f"It gives a route to {number(meta['newly_served'])} trips that had none. They count "
            "in the totals, but their own gain has no figure."
        )
    return said


def _totals(comparison: Comparison) -> list[str]:
    total, said, unknown = comparison.by_type.drop(columns="type").sum(), [], []
    for name, words, key in ("time", "Travel time", "time"), ("distance", "Distance", "length"):
        before, after = total[f"base_{name}"], total[f"scheme_{name}"]
        if before or after:
            share = f" ({after / before - 1:+.2%})" if before else ""
            figures = f"{number(before, 7)} to {number(after, 7)} {_unit(comparison, name)}"
            said.append(f"{words} goes from {figures}{share}.")
            unknown += [key] * comparison.meta["units"][name].endswith("units")
    if unknown:
        keys = " and ".join(f"{key}_unit" for key in unknown)
        said.append(
            f"These are sums over vehicles in the network's own units, since its {keys} "
            f"{'are' if unknown[1:] else 'is'} not set."
        )
    return said


def _through_traffic(comparison: Comparison) -> list[str]:
    """Say how the through traffic changes, if both sides know their side streets."""
    sides = comparison.base, comparison.scheme
    if not all("street_role" in side.data for side in sides):
        return []
    measure = "distance" if comparison.base.data["length"].values.any() else "time"
    scale = comparison.meta["scales"][measure]
    totals = (through_traffic_table(side)[f"through_{measure}"].sum() * scale for side in sides)
    figures = " to ".join(map(number, totals))
    return [
        f"Through traffic on the side streets goes from {figures} {_unit(comparison, measure)}."
    ]


def noise_in_words(comparison: Comparison) -> list[str]:
    """Say how much of the benefit could be convergence noise."""
    meta, sides = comparison.meta, (comparison.base, comparison.scheme)
    gaps = " and ".join(number(side.relative_gap, 2) for side in sides)
    estimated = any("class_bias" in side.data for side in sides)
    said = [
        f"At relative gaps of {gaps}, {'an estimated' if estimated else 'at most'} "
        f"{_cost(comparison, meta['noise'], 2)} of the users' gain or loss is convergence noise."
    ]
    gain, widest = abs(meta["remaining_benefit"]), max(side.relative_gap for side in sides)
    if 0 < gain <= meta["noise"] and widest > _TIGHTEST_GAP:
        # The bound falls with the square root of the gap.
        enough = max(widest * (gain / meta["noise"] / _CLEAR_MARGIN) ** 2, _TIGHTEST_GAP)
        said.append(f"For a sharper answer, use a gap of 1e{math.floor(math.log10(enough))}.")
    if any(len(set(side.meta["game"].get("car_equivalents", ()))) > 1 for side in sides):
        said.append(
            "Classes of unequal car equivalents can swap routes at an equilibrium. So at any gap, "
            f"the totals of time and distance{', and the gain or loss,' * estimated} can differ "
            "between solves."
        )
    return said


def comparison_tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """Return by their titles the tables that have something to say, with their numbers as text."""
    tables, by_type, by_zone = {}, comparison.by_type, comparison.by_zone
    if len(by_type) > 1:
        largest = by_type.loc[by_type["time_change"].abs().nlargest(_MOST_ROWS).index]
        columns = {"type": largest["type"]}
        for name in ["time"] + ["distance"] * bool(by_type["base_distance"].any()):
            columns[f"{name} before"] = largest[f"base_{name}"].map(number)
            columns[f"change in {_unit(comparison, name)}"] = largest[f"{name}_change"].map(_signed)
        tables[_title("By road type", len(largest), len(by_type))] = pd.DataFrame(columns)
    if len(by_class := comparison.by_class) > 1:
        shown = by_class.head(_MOST_ROWS)
        tables[_title("By class", len(shown), len(by_class))] = _gains(comparison, shown)
    gain, whole = by_zone["remaining_benefit"], by_zone["stranded"] == 0
    ends = {
        "Origins of stranded trips": by_zone["stranded"][~whole],
        "Origins that gain most": gain[whole & (gain > 0) & (by_zone["winners"] > 0)],
        "Origins that lose most": -gain[whole & (gain < 0) & (by_zone["losers"] > 0)],
    }
    for title, sizes in ends.items():
        if len(sizes) and len(by_zone) > 1:
            shown = by_zone.loc[sizes.nlargest(_MOST_ZONES).index]
            tables[_title(title, len(shown), len(sizes))] = _gains(comparison, shown)
    return tables


def _title(title: str, shown: int, rows: int) -> str:
    return title if shown == rows else f"{title} ({shown} of {rows:,})"


def _gains(comparison: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    """Format rows by zone or by class. A row with stranded trips shows no benefit."""
    scale, in_hours = comparison.meta["scales"]["time"], _unit(comparison, "time") != "time units"

    def shown(values: pd.Series) -> list[str]:
        return [_signed(value) if np.isfinite(value) else "none" for value in values]

    each = rows["benefit_per_trip"] * (MINUTES["h"] * scale if in_hours else 1)
    counts = ["winners", "losers"] + ["stranded"] * bool(comparison.stranded)
    columns = {
        rows.columns[0]: rows.iloc[:, 0].astype(str),
        "trips": rows["trips"].map(number),
        f"benefit in {_unit(comparison, 'time')}": shown(rows["benefit"] * scale),
        "minutes a trip" if in_hours else "a trip": shown(each),
    }
    return pd.DataFrame(columns | {name: rows[name].map(number) for name in counts})


def warnings_of_both(base: Summary, scheme: Summary) -> list[str]:
    """Return the warnings on the base's data, and then those that only the scheme has."""
    usual = base["warnings"]
    return [*usual, *(f"(Scheme only) {said}" for said in scheme["warnings"] if said not in usual)]


def comparison_in_words(comparison: Comparison) -> list[str]:
    """Return the lines for the terminal: what was read and changed, the findings and the tables."""
    base, scheme = summarize(comparison.base), summarize(comparison.scheme)
    status = comparison.links["status"].value_counts()
    differ = [f"{counted(int(status[s]), 'link')} {s}" for s in status.index if s != "same"]
    doubts = what_looks_wrong({"warnings": warnings_of_both(base, scheme)})
    said = [*what_was_read(base), *doubts, *comparison.meta["changes"]]
    said += [f"The scheme has {', '.join(differ) or 'the same links as the base'}.", ""]
    said += comparison_findings(comparison)
    for title, table in comparison_tables(comparison).items():
        said += ["", f"{title}:", table.to_string(index=False)]
    return [*said, "", f"It took {comparison.meta['seconds']:.3g} s."]
