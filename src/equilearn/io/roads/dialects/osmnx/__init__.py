"""Reads OpenStreetMap's roads, as OSMnx and pyrosm give them in graphs, frames and files.

Read `edges.py` first. `directions.py` finds which ways each row may be driven, `access.py` who may
drive there, and `speeds.py` how fast. `tags.py` splits the cells of merged ways.
"""
