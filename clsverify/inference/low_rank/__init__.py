"""Estimators of edge probabilities from the leading eigenpairs of the adjacency matrix."""
