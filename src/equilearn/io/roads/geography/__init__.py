"""Adds to a network what its geometry says and its columns do not.

Before a dialect reads the link table, `lines.py` gives it nodes, with `directions.py`,
`osm_ways.py` and `lengths.py`. Afterwards `places.py` fits the shapes to the nodes, `agreement.py`
checks the columns against them, and `zones.py` attaches zones. `layers.py` finds the parts of a
network within one file.
"""
