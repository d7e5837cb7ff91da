"""The exit statuses of the command line, other than 0 for success."""

#: An input was refused, or an output could not be written.
BAD_INPUT = 2
#: The command ran, but a solve missed its gap, a cell of a sweep failed, a claim did not hold, or
#: tuning got no readings or no response.
FELL_SHORT = 3
#: Shells report a signal as this plus its number.
SIGNALLED = 128
#: The user pressed Ctrl-C, which sends signal 2.
INTERRUPTED = SIGNALLED + 2
