"""Sampling the posterior of positions and link, and judging whether the chains have mixed."""
