"""Traffic on road networks: static traffic assignment, and drivers who learn from day to day.

To follow a solve, read `model/roads.py`, `assignment/solve.py` and `assignment/solver.py`, with
docs/explanation/solver.md beside them. To follow a run with learners, read `learning/game.py` and
`learning/state.py`.

Each part imports only from those below it:

    studies/      Work that solves or plays many times: ranking, resilience, tolls, steering.
    assignment/   The solver: gradient projection, with Algorithm B as its fallback.
    learning/     The routing game, with its groups and events. It does not use the solver.
    results/      The relative gap and other totals, tables, skims, and the independent check.
    routes/       The known routes of each OD pair, and column generation to find more.
    paths/        The search graph, and shortest paths on it.
    examples.py   Networks that need no file.
    schemes/      Choosing links, and changing the roads.
    model/        The network, the demand and the delay functions, as the user gives them.

These words have one meaning throughout:

- link: a directed road of the user's `Network`. Results and events know only links.
- arc: an edge of the search graph. Every link is an arc, and a virtual arc is one that is no link.
- pair: an origin-destination (OD) pair of zones, within one user class.
- user class: trips that share their link costs and their barred links. That is a `Traffic`, or in a
  routing game one group's part of a `Traffic`.
- tree: the known routes of one user class from one origin. Its tree nodes are not graph nodes.
- time, fixed cost, cost: a link's travel time, what it costs besides (such as tolls), and the sum.
- flow: traffic in car equivalents, unless a name says `vehicles`. A result's flows by class and by
  route are in vehicles.
"""
