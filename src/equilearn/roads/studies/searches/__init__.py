"""Searches for the few links that matter most: the best tolls, and the worst attack.

Both try many choices by warm solves (`trials.py`) within one local search (`local_search.py`).
They differ in which choices they try next. `tolls.py` and `attack.py` are the public functions.
"""
