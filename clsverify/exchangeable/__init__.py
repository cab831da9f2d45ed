"""Exchangeable graphs: laws, samplers, group averages, graphon estimates and embeddings."""
