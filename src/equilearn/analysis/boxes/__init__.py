"""Equilibria of games over boxes, whose actions are continuous, and the theory of seeking them.

Read `judge.py` first. It finds equilibria by the methods of `best_response.py`, on expected
payoffs that a game either knows or has estimated by `sampling.py`. `optimum.py` searches for the
social optimum, and `prices.py` for the prices that lead to it.

`seeking_odes.py` and `seeking_bounds.py` evaluate the theory of `Algorithm1`. "The paper", and all
numbered definitions, theorems and equations, refer to Hanif, Tembine, Assaad and Zeghlache (2012),
"On the convergence of a Nash seeking algorithm with stochastic state dependent payoffs".
"""
