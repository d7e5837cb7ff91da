"""Reads road networks and their demand.

Read `read.py` first. Its `read_roads` finds the files (`locate.py`, `catalogue.py`), has the
network read (`supply.py`) and then each class's trips, and settles the zones (`zones.py`).

| What | Reader |
|---|---|
| TNTP files | `tntp.py`, with `tntp_scan.py` for trips |
| Link tables | One of `dialects/`, with the steps in `links/`, and `units.py` and `osm.py` |
| Turn bans, penalties and movements | `turns/` |
| Signal tables | `signals/` |
| Node tables | `nodes.py` |
| Geometry, and zones to attach | `geography/` |
| Demand | `demand/`, and `zone_totals.py` for a gravity model |
| Traffic counts | `counts.py` |
| NetworkX graphs and GraphML | `graphs.py`, which converts them to tables |

Every table's headings are matched in `headings.py`, under the user's `options.py`.
"""
