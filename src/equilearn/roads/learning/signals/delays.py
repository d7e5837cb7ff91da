"""The links' times under greens that differ between rounds and replicates, for the judge."""

from typing import NamedTuple

from equilearn._util.types import Floats
from equilearn.roads.model.network import Network


class UnderGreens(NamedTuple):
    """`Conditions.priced` under a `factor` on each capacity, by (link, round, replicate)."""

    network: Network
    factor: Floats
    marginal: bool

    def evaluate(self, flow: Floats) -> tuple[Floats]:
        """Return the priced times as `Delay.evaluate` does, but without their slopes."""
        time, slope = self.network.delay.evaluate(self._load(flow))
        return (time + flow * slope / self.factor if self.marginal else time,)

    def integral(self, flow: Floats) -> Floats:
        """Integrate those times as `Delay.integral` does, with the links on the last axis."""
        delay, load = self.network.delay, self._load(flow.T)
        if self.marginal:
            return flow * delay.evaluate(load)[0].T
        return self.factor.T * (delay.integral(load.T) - delay.integral(self._load(0 * flow.T).T))

    def _load(self, flow: Floats) -> Floats:
        return (flow + self.network.preload[:, None, None]) / self.factor
