"""Errors that are the user's to fix: the command line prints them without a traceback."""


class InputError(ValueError):
    """Bad input. The message names the cause and the valid values."""


class Impossible(InputError):
    """Values that are valid alone but not together; a sweep lists such a cell and skips it."""
