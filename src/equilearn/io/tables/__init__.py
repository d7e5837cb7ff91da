"""Reads tabular data as people, spreadsheets and GIS programs save it.

Read `sheet.py` first: it reads named columns, and `matrix.py` reads a square of numbers. Both get
a file's text from `text_files.py`, split it with `rows.py`, and interpret it with `cells.py`.
`header.py` finds the columns. `layers.py` opens the formats that are not text, each of which has a
module of its own.
"""
