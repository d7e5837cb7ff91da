"""Reads road networks and their demand.

Read `read.py` first. Its `read_roads` finds the files (`locate.py`, `catalogue.py`), calls the
reader of each one's format, and joins what they return (`parts.py`).

| Format | Reader |
|---|---|
| TNTP | `tntp.py`, with `tntp_scan.py` for trips |
| GMNS and plain tables | `dialects/` and `links/`, `nodes.py` and `demand/` |
| OMX | `omx.py` |
| NetworkX and OSMnx | `graphs.py` and `osm.py`, which convert them to tables |
"""
