"""Reads the networks of AequilibraE.

`links.py` reads its link table and its GMNS export, and `fields.py` finds their columns.
`project.py` takes the tables out of a project's database.
"""
