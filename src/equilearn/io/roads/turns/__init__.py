"""Reads turn bans and penalties.

Read `sources.py` first. It finds the tables of turns, and tells the form of each: a list of turns
by links (`by_links.py`), one by nodes as AequilibraE keeps it (`by_nodes.py`), or the movements of
GMNS (`movements.py`). `context.py` has the steps that they share.
"""
