"""A reader for each way of writing a network as tables.

Each file defines a `DIALECT`: its name, the signature by which it is recognised, and the function
that reads it. `choose.py` lists them, and `equilearn.io.roads.links` has the steps that they share.
"""
