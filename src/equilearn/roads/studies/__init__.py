"""Studies, which solve or play a network several times to answer one question.

Each can be read on its own. `ranking.py` is the simplest to read first, and finds the
critical links. `resilience.py` measures what events cost, `marginal_tolls.py` prices congestion,
and `lasting.py` turns lasting events into a problem for the solver. `steering.py` plans the routes
of a controlled share of the traffic, with `controller_plans.py` and `adjoint.py`.
`sensitivities.py` differentiates an equilibrium, `calibration/` fits the demand to counts, and
`searches/` finds tolls and attacks.
"""
