"""The `dbcvrev` command: a thin layer over the library.

`commands` and `options` need click alone, so that `--help` is quick. `reading` turns files into
arrays, `tuning` fits a search to them, and `output` prints and saves the results.
"""

from .commands import main

__all__ = ["main"]
