"""Where a network lets traffic go, whatever the costs.

Read `reachability.py` first: it tells whether a pair of zones has any route. `junctions.py` makes
the legal turns into arcs, and `islands.py` says in words why some trips have no route.
"""
