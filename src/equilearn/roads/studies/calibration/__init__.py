"""Fitting the demand to traffic counts.

`calibrate.py` is the public function. `factors.py` says how the demand may change, `spreads.py`
estimates how far, and `fitting.py` finds the change. `contradictions.py` checks the counts alone.
"""
