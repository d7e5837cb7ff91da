"""Makes road networks of GIS layers.

`geometry.py` turns a table's geometry into the shapes of links.
"""
