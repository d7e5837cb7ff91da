"""The map of a road network, for the report and for Matplotlib.

Read `scene.py` first: it holds what a map shows, from a run, a solve or a comparison. `frames.py`
chooses the rounds, `layout.py` places the links, and `views.py` says how they are coloured.
`pins.py` picks some of them out, and `signals.py` the junctions that have signals.

`figure.py` draws a scene with Matplotlib. For the page, `page_data.py` and `tables.py` prepare what
the scripts in `templates/map/` show, and `packing.py` keeps that small.
"""
