"""Embedding a real network, and saying how far to trust the embedding."""
