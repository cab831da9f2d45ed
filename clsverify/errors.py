"""Errors that are the user's to fix: the command line prints them without a traceback."""

import warnings


class InputError(ValueError):
    """Bad input. The message names the cause and the valid values."""


class Impossible(InputError):
    """Values that are valid alone but not together; a sweep lists such a cell and skips it."""


def ignore_cache_faults() -> None:
    """JAX does not write its cache atomically, so a process may find an entry that another is
    writing, or that a killed one left. It then compiles again, which needs no warning."""
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
