"""Reads the demand: which classes it has (`classes.py`), and each one's trips (`tables.py`)."""
