"""The geometry behind road networks that come from a GIS. It knows nothing of their columns.

| File | Job |
|---|---|
| `geometry.py` | Turns WKT, WKB and shapely lines into the shapes of links |
| `crs.py` | Converts between reference systems, and measures true lengths |
| `junctions.py` | Finds nodes where lines meet |
| `attachment.py` | Chooses the nodes at which zones are attached |
"""
