"""The solver for the user equilibrium and the system optimum.

Read `solve.py` first, and then `solver.py`, which has the loop and chooses between two methods:

- Gradient projection on routes: `segment_pairs.py`, `gradient_projection.py` and
  `conjugate_gradients.py`.
- Algorithm B on bushes, the fallback: `origin_based.py`, `algorithm_b.py`, `bush.py` and
  `bush_routes.py`.

Both move flow by `shifting.py`, and `greens.py` lets signals respond. docs/explanation/solver.md
explains the whole.
"""
