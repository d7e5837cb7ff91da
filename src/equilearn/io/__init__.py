"""Reads users' files into the library's objects, and writes results for other programs.

- `tables/` reads delimited text, workbooks, Parquet files, GIS layers and data frames. Most other
  readers build on `tables/sheet.py`, so read that first.
- `gis/` works on geometry: reference systems, junctions and connectors.
- `roads/` reads road networks and demand, `radio.py` wireless channels, and `choices.py` logs of
  choices.
- `export/` writes CSV, TNTP, GeoJSON, GeoPackage and OMX files.
- `manifest.py` tells which files in a folder an earlier run wrote.
"""
