"""Manifolds and their isometries."""
