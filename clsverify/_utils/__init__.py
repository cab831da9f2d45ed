"""Errors, argument checks, atomic writes and the registry of plug-ins."""
