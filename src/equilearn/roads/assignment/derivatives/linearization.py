"""How the flows of an equilibrium answer a small change of the links' costs.

Let A have a row for each used pair of alternative segments, and D be the derivative of the links'
costs by their flows. Adding c to the costs must leave both sides of each pair equally dear, so
the flows move by J c, with J = -A'(A D A')⁻¹ A (Tobin and Friesz, 1988). A D A' is small and
sparse. It is factorised once, and each product with J or its transpose is then one substitution.
"""

from typing import TYPE_CHECKING

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.used_segments import UsedSegments, find_used_segments
from equilearn.roads.assignment.solver import Solver

if TYPE_CHECKING:
    from scipy.sparse import sparray

#: Between segments whose times are constant, any change would move all flow at once. This share of
#: the median stiffness of a pair is added to each, so that the response there is large but finite.
_LEAST_STIFFNESS = 1e-10
#: SuperLU keeps the fill-reducing order unless a pivot is below this share of its column's largest.
_PIVOT_THRESHOLD = 1e-3


class Linearization:
    """An equilibrium to first order. Flows are in car equivalents.

    Args:
        segments: The moves between used routes.
        jacobian: D, by (link, link). It is diagonal unless signals adapt to the flows.
    """

    def __init__(self, segments: UsedSegments, jacobian: "sparray") -> None:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import splu

        self.segments, self.jacobian = segments, jacobian
        self._moves, self._transposed = segments.matrix, segments.matrix.T.tocsr()
        stiffness = self._moves @ jacobian @ self._transposed
        stiff = stiffness.diagonal()[stiffness.diagonal() > 0]
        least = _LEAST_STIFFNESS * (np.median(stiff) if len(stiff) else 1.0)
        self._factors = splu(
            (stiffness + least * eye_array(stiffness.shape[0])).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=_PIVOT_THRESHOLD,
            options={"SymmetricMode": True},
        )

    def response(
        self, cost: Floats, felt: Floats | None = None, counted: Floats | None = None
    ) -> Floats:
        """Return J `cost`: the change of the links' flows.

        By user class, `felt` is how much of the cost it feels, and `counted` how much its flow
        counts in the answer. Both are 1 by default.
        """
        moved = self._factors.solve(self._weighted(self._moves @ cost, felt))
        return -(self._transposed @ self._weighted(moved, counted))

    def among(self, columns: "sparray", felt: Floats) -> Floats:
        """Return B'J B for a sparse B by (link, column). `felt` is as in `response`."""
        differences = self._weighted((self._moves @ columns).toarray(), felt)
        return -differences.T @ self._factors.solve(differences)

    def gradient(self, by_flow: Floats, felt: Floats | None = None) -> Floats:
        """Return an outcome's derivative by each link's cost, from that by each link's flow.

        `by_flow` is by (class, link). `felt` is as in `response`.
        """
        moves, user_class = self._moves, self.segments.user_class
        row = np.repeat(np.arange(len(user_class)), np.diff(moves.indptr))
        terms = moves.data * by_flow[user_class[row], moves.indices]
        adjoint = self._factors.solve(np.bincount(row, terms, len(user_class)).astype(float), "T")
        return -(self._transposed @ self._weighted(adjoint, felt))

    def _weighted(self, by_segment: Floats, by_class: Floats | None) -> Floats:
        if by_class is None:
            return by_segment
        return (by_segment.T * by_class[self.segments.user_class]).T


def linearize(solver: Solver) -> Linearization:
    """Linearize the equilibrium that a solver has found."""
    graph, links = solver.graph, solver.graph.arcs.link_count
    trees, routes = solver.pool.on_links()
    segments = find_used_segments(trees, routes, graph.user_class, graph.layout.demand, links)
    return Linearization(segments, solver.time_jacobian())


def travel_time_by_flow(
    time_less_cost: Floats, time_jacobian: "sparray", vehicles: Floats, car_equivalents: Floats
) -> Floats:
    """Return the derivative of the total travel time by (class, link), for `gradient`.

    A vehicle that changes segments gains or loses the difference in time, turns included. Both
    segments cost it the same, so that is their difference in `time_less_cost` on links alone.
    """
    return time_less_cost / car_equivalents[:, None] + time_jacobian.T @ vehicles
