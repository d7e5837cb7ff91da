"""Schemes: choosing links, and changing the roads.

Read `changes.py` for what can be changed, and then `applying.py`. `selection.py` chooses links for
changes and for events alike.
"""
