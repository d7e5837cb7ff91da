"""The result of `solve`, with its totals and tables."""

import pandas as pd

from equilearn._util.arguments import checked
from equilearn.engine.result import Result
from equilearn.roads.model.ids import Ids
from equilearn.roads.results import tables
from equilearn.roads.results.turn_flows import turn_table
from equilearn.roads.results.warnings import data_warnings


@checked
class Solution(Result):
    """The flows that `solve` found, with their routes.

    `status` is "converged" if the gap was reached. Otherwise it is "stalled" if the gap stopped
    falling, "capped" at the limit of iterations or seconds, or "interrupted" by Ctrl-C. The flows
    carry the whole demand in every case.

    Args:
        data: The arrays, among them `flow`, `time`, `cost` and `marginal_toll` by link,
            `class_flow` and `class_cost` by class and link, and `relative_gap` by iteration.
            With signals, there are also `green` by phase and `capacity_factor` by link.
        meta: The status, the totals and a description of the roads, as JSON values.
    """

    @property
    def relative_gap(self) -> float:
        """The relative gap of these flows, against the shortest paths over the whole network."""
        return float(self.meta["relative_gap"])

    @property
    def signal_gap(self) -> float:
        """The share of the signals' marginal delay that better splits would save, or else 0."""
        return float(self.meta.get("signal_gap", 0.0))

    @property
    def objective(self) -> float:
        """The Beckmann objective: the sum over links of the integral of the cost."""
        return float(self.meta["objective"])

    @property
    def total_travel_time(self) -> float:
        """The sum of vehicles x time over links and turns, without tolls and other fixed costs."""
        return float(self.meta["total_travel_time"])

    @property
    def warnings(self) -> list[str]:
        """What looks wrong in the network or the demand, as `data_warnings` says it."""
        return data_warnings(self)

    def links(self) -> pd.DataFrame:
        """Tabulate the flow, time and cost of each link, as `link_table` does."""
        return tables.link_table(self)

    def routes(self) -> pd.DataFrame:
        """Tabulate the flow, cost and links of each route in use, as `route_table` does."""
        return tables.route_table(self)

    def skims(self) -> pd.DataFrame:
        """Tabulate each OD pair's trips, cost, time, length and toll, as `skim_table` does."""
        return tables.skim_table(self)

    def turns(self) -> pd.DataFrame:
        """Tabulate the flow of each turn in use, as `turn_table` does."""
        return turn_table(self)

    def select_link(self, links: Ids) -> pd.DataFrame:
        """Tabulate which OD pairs use these links, as `select_link_table` does.

        Args:
            links: One link id or several. "12:ab" and "12:ba" are the directions of link 12.
        """
        return tables.select_link_table(self, links)
