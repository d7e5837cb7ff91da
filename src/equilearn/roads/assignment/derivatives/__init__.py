"""The derivatives of an equilibrium.

`used_segments.py` finds the directions in which flow can move, and `linearization.py` solves for
how far it does. docs/explanation/planning.md has the mathematics.
"""
