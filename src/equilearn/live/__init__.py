"""Extremum seeking on a live device, one reading at a time.

Read `seeker.py` first: it has the Python class.

- Its parts: `knobs.py` reads the bounds and each knob's options, `history.py` keeps rounds for
  plots, and `status.py` says what the seeker is doing.
- Its file: `state.py`, and `stored_memory.py` for the part that the rule has learned.
- `tuning/` has the parts of the command `equilearn tune`.
"""
