"""The parts of `equilearn tune`, which keeps a `Seeker` in a file between rounds.

Read `rounds.py` first: it plays the rounds, and decides how a run has ended.

| File | What it does |
|---|---|
| `settings.py` | Reads the flags for the knobs, and makes or resumes the seeker. |
| `readings.py` | Reads a payoff from a line of text. |
| `command.py` | Runs the program that takes a reading. |
| `lock.py` | Keeps a second process away from the state file. |
| `round_log.py` | Appends each round to a CSV file. |
| `signals.py` | Turns Ctrl-C and SIGTERM into an exception. |
"""
