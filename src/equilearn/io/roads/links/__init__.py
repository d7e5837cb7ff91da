"""What the dialects of link tables share.

A dialect receives `Tables` (`tables.py`) and returns a `NetworkRecord` (`record.py`), from which
`build.py` makes the network. It takes these steps, and replaces those in which it differs.

| Step | File |
|---|---|
| Pick the columns | `columns.py` |
| Find who may drive on each row | `uses.py` |
| Find the directions of each row | `directions.py` |
| Make a row of each direction that somebody may drive | `rows.py` |
| Work out the times and capacities | `times.py`, `capacities.py` |
| Read the other fields | `fields.py` |
"""
