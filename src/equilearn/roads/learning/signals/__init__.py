"""The signals' side of the routing game.

Read `state.py` first, which builds the signals' part of a round out of the kernels of `stages.py`.
`teams.py` says which signals learn together, and from which space they choose, and `delays.py`
gives the judge the times under any greens.
"""
