"""Layouts made from the graph alone, from which the likelihood search starts."""
