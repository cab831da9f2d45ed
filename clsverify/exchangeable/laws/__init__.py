"""Laws of random graphs: dense and vertex-exchangeable, or sparse."""
