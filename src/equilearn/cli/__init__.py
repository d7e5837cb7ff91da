"""The command line: flags in, words out."""

from equilearn.cli.app import main

__all__ = ["main"]
