"""Reads the signal tables of GMNS.

Read `tables.py` first. It chooses each controller's timing plan, and finds the links of its phases.
`rings.py` turns a plan's rings and barriers into the phases of a `Signal`.
"""
