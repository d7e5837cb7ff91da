"""Presenting a calibration, a plan of tolls or an attack.

Each is reduced to a `Brief`, and `brief.py` turns that into words for the terminal and a page.
"""
