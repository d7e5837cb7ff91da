"""The search graph, and shortest paths on it.

Read `arcs.py` first, for how the graph relates to the user's links, and then `search_graph.py`,
which the rest of the package uses. Shortest paths come from a customizable contraction hierarchy
(`hierarchy.py`, in the order of `ordering.py` or `turn_ordering.py`), which `phast.py` searches
from many origins at once.
"""
