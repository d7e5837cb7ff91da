"""How well a model's flows match traffic counts: GEH, %RMSE and screenlines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.counts import CountedLinks, Counts, find_counts, screenline_names
from equilearn.roads.model.ids import LabelColumn
from equilearn.roads.results.tables import by_link, link_index

#: Modellers call a GEH under the first good, and look into one over the second.
GOOD_GEH, POOR_GEH = 5.0, 10.0
#: The share of hourly counts on which they expect a good GEH.
EXPECTED_SHARE = 0.85


def geh(flow: Floats, count: Floats) -> Floats:
    """Return sqrt(2 (flow - count)² / (flow + count)), which is 0 where both are 0."""
    return np.abs(flow - count) * np.sqrt(2 / np.where(flow + count > 0, flow + count, 1.0))


def percent_rmse(flow: Floats, count: Floats) -> float | None:
    """Return the root mean square error in percent of the mean count, or None if that is 0."""
    return _ratio(100 * np.sqrt(np.mean((flow - count) ** 2)), count.mean())


@checked
class CountFit:
    """Modelled flows beside the counts of the same links. `count_fit` makes one of a result.

    Args:
        flow: The model's vehicles for each count.
        count: The vehicles that were counted.
        label: What names each count, by default 1, 2, ...
        screenline: The name of each count's screenline, or "" for none.
        notes: What a reader should know about the comparison.
    """

    def __init__(
        self,
        flow: ArrayLike,
        count: ArrayLike,
        *,
        label: LabelColumn | None = None,
        screenline: LabelColumn | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.flow: Floats = np.array(flow, float)
        self.count: Floats = np.array(count, float)
        size = self.count.size
        self.label = np.arange(1, size + 1) if label is None else np.asarray(label)
        self.screenline, self.notes = screenline_names(screenline, size), tuple(notes)
        columns = self.flow, self.count, self.label, self.screenline
        if not size or any(column.shape != (size,) for column in columns):
            raise InputError("flow, count, label and screenline must be lists of the same length.")
        for name, values in ("flow", self.flow), ("count", self.count):
            if not (np.isfinite(values) & (values >= 0)).all():
                raise InputError(f"{name} must hold finite numbers of at least 0.")

    def table(self) -> pd.DataFrame:
        """Tabulate each count's `link`, `flow`, `count`, `difference` (flow - count) and `geh`.

        If there are screenlines, a column `screenline` follows.
        """
        table = _compared(
            pd.DataFrame({"link": self.label, "flow": self.flow, "count": self.count})
        )
        return table.assign(screenline=self.screenline) if any(self.screenline) else table

    def screenlines(self) -> pd.DataFrame:
        """Tabulate the same for each `screenline`, over its `links`, and `flow_over_count`.

        A link that is counted several times on a screenline enters once, with its mean count.
        """
        rows = self.table().assign(screenline=self.screenline)[self.screenline != ""]
        links = rows.groupby(["screenline", "link"], sort=False)[["flow", "count"]].mean()
        sums = links.assign(links=1).groupby("screenline", sort=False).sum()
        table = _compared(sums[["links", "flow", "count"]].reset_index())
        return table.assign(flow_over_count=table["flow"] / table["count"].replace(0, np.nan))

    def summary(self) -> dict[str, Any]:
        """Return the statistics of the fit as JSON values. One that is not defined is None.

        They are the number of `counts`, `percent_rmse`, the shares `geh_under_5` and
        `geh_under_10`, `total_flow`, `total_count`, `flow_over_count`, `r_squared`, which is the
        square of the correlation, and the `slope` of flow on count through the origin.
        """
        flow, count, errors = self.flow, self.count, geh(self.flow, self.count)
        varies = np.ptp(flow) > 0 and np.ptp(count) > 0
        return {
            "counts": len(count),
            "percent_rmse": percent_rmse(flow, count),
            "geh_under_5": float(np.mean(errors < GOOD_GEH)),
            "geh_under_10": float(np.mean(errors < POOR_GEH)),
            "total_flow": float(flow.sum()),
            "total_count": float(count.sum()),
            "flow_over_count": _ratio(flow.sum(), count.sum()),
            "r_squared": float(np.corrcoef(flow, count)[0, 1] ** 2) if varies else None,
            "slope": _ratio(flow @ count, count @ count),
        }

    def __repr__(self) -> str:
        good = self.summary()["geh_under_5"]
        return f"<CountFit: {counted(len(self.count), 'count')}, GEH under 5 on {good:.0%}>"


@checked
def count_fit(result: OnRoads, counts: Counts) -> CountFit:
    """Compare a result's flows with traffic counts.

    The flows are the vehicles of all classes, not car equivalents. They leave out a preload, whose
    vehicles are not known, so the counts should leave it out too.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.
        counts: The counts, as `read_counts` returns them.
    """
    data, on = result.data, counted_links(result, counts)
    flow = on.matrix @ by_link(result, "class_flow").sum(axis=0)
    notes = list(counts.notes)
    if several := np.count_nonzero(np.diff(on.matrix.indptr) > 1):
        notes.append(f"Both directions, or parallel links, add up in {counted(several, 'count')}.")
    if "preload" in data and (preloaded := np.count_nonzero(on.matrix @ data["preload"].values)):
        notes.append(
            f"The flows leave out a preload on the links of {counted(preloaded, 'count')}. Take "
            "its vehicles off those counts, if they include them."
        )
    flow = np.maximum(flow, 0.0)  # an unused link may keep a rounding error
    return CountFit(flow, on.count, label=on.label, screenline=on.screenline, notes=notes)


def counted_links(result: Result, counts: Counts) -> CountedLinks:
    """Find the links of a result that each count covers."""
    ends = result.data["from"].values, result.data["to"].values
    return find_counts(counts, link_index(result), ends)


def _compared(table: pd.DataFrame) -> pd.DataFrame:
    flow, count = table["flow"].to_numpy(), table["count"].to_numpy()
    return table.assign(difference=flow - count, geh=geh(flow, count))


def _ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None
