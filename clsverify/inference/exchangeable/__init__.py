"""Inference from one exchangeable graph: averages, graphons and embeddings."""
