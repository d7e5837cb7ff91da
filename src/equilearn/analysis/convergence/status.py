"""Says whether a run has converged and, if not, what it is doing instead."""

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import check_number
from equilearn.analysis.convergence.arrival import arrived, record_suffices
from equilearn.analysis.convergence.diagnosis import Status, diagnose
from equilearn.analysis.convergence.provenance import check_same_game
from equilearn.analysis.convergence.reading import read_trace
from equilearn.analysis.convergence.trace import TOLERANCE
from equilearn.engine.game import Game
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import RunOrSolution

#: A solver judges itself by its own target. If it was stopped early, it was still converging.
_OF_SOLVER: dict[str, Status] = {"converged": "converged", "stalled": "stalled"}


@checked
def status(result: RunOrSolution, game: Game | None = None, tolerance: float = TOLERANCE) -> Status:
    """Say whether learning has converged and, if not, what it is doing instead.

    Every replicate is judged, by its recorded rounds since conditions last changed. They change
    when an event begins or ends, and for drivers with a lag that many rounds later.
    The answers are:

    - "converged": every replicate was within `tolerance` in each record of the last tenth of
      those rounds.
    - "still converging": the gap is falling, and play is not about to stop.
    - "oscillating": play goes to and fro, by overshoot or by noise, and the gap is not falling.
    - "stalled": play has stopped, or is slowing down so fast that most of the gap will stay.
    - "diverged": play is not finite or, in a box, widens faster and faster.
    - "cannot tell yet": the record is too short, too sparse or too noisy, or has no gap to go by.
      This is also the answer if players observe states, or if nobody travels.

    Args:
        result: A result of `play` or `solve`. A solve keeps its own "converged" or "stalled", and
            is "still converging" if it was stopped early.
        game: The game that was played. With it, the gap is that of the players' estimates, free of
            probes and sampling, unless the run recorded a relative gap. A run in boxes records no
            gap, and needs the game unless the result names its equilibrium.
        tolerance: On roads, the largest relative gap that counts as equilibrium. It holds for the
            signals' gap too. On simplices, it limits both the gap, as a share of the difference in
            loss between a player's two best options, and how far the shares have still to move. In
            boxes, each coordinate's relative distance from the equilibrium must be within the
            square root of it, because the payoff that is lost grows with the square of that
            distance.

    Returns:
        One of the six answers above.

    Raises:
        InputError: The run recorded nothing to judge by, or its record shows that `game` is not
            the one that was played.
    """
    check_number("tolerance", tolerance, above=0)
    if not result.has_rounds:
        return _OF_SOLVER.get(result.status, "still converging")
    # What a record cannot say is NaN, and so fails every comparison.
    with np.errstate(all="ignore"):
        if game is not None:
            check_same_game(result, game)
        trace = read_trace(result, game, tolerance)
        # With states, the estimates of successive rounds are those of different states.
        if nobody_travels(result) or "state" in result.data or trace.rounds[-1] <= 0:
            return "cannot tell yet"
        if not np.isfinite(trace.play).all() or np.isinf(trace.gap).any():
            return "diverged"
        at_equilibrium = arrived(trace, tolerance)
        if not at_equilibrium.all():
            return diagnose(trace.select(~at_equilibrium))
        return "converged" if record_suffices(trace, tolerance) else "cannot tell yet"


def nobody_travels(result: Result) -> bool:
    """Whether the roads are empty in the last round. The gap is then 0, and means nothing."""
    return "final_flow" in result.data and not result.data["final_flow"].values.any()
