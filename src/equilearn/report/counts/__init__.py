"""Presents a fit to traffic counts: `words.py` says it, and `figures.py` plots and maps it."""
