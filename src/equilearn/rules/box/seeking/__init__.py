"""`Seeking`: extremum seeking that needs no tuning, and copes with what real plants do.

Read `epoch.py` first. It is the whole method on one page, and calls on the other files.

| File | What it does |
|---|---|
| `rule.py` | The rule's settings, and what it does in each round. |
| `memory.py` | What a learner remembers. |
| `means.py` | Weighted means, and the standards of evidence. |
| `scales.py` | Maps a knob's settings to places from 0 to 1, and keeps to its caps. |
| `probes.py` | Plans the probes of an epoch. |
| `screening.py` | Sets outliers and crashes aside. |
| `crashes.py` | Recognises a crash that is reported as a low reading. |
| `failures.py` | Finds which probes are to blame for failed readings. |
| `walls.py` | Finds where readings fail. |
| `slant.py` | Corrects the slant of a wall that several knobs meet. |
| `regression.py` | Fits the payoff's local shape to the readings of an epoch. |
| `timing.py` | Finds the plant's dead time and lag. |
| `slow_trials.py` | Tries slow probes on a plant that does not respond to quick ones. |
| `checks.py` | Notices a change of the plant, and the bias of a wide probe. |
| `pooling.py` | Averages the fits of many epochs. |
| `coupling.py` | Allows for knobs that act together. |
| `search.py` | Sweeps, widens or steps back when there is no fit to steer by. |
| `steering.py` | Moves the estimate. |
| `widths.py` | Chooses the width of the probe. |
| `intervals.py` | Says where the optimum lies. |
"""
