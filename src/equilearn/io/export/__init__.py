"""Writes results for other programs: CSV and TNTP (`tables.py`), GeoJSON, GeoPackage and OMX."""
