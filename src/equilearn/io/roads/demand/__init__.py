"""Reads the demand: its classes (`classes.py`), and each one's trips (`tables.py`, `omx.py`)."""
