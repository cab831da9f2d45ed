"""Randomised algorithms that draw small graphs from a large one."""
