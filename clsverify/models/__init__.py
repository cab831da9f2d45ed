"""Links, node densities, latent spaces, graph laws and subsamplers."""
