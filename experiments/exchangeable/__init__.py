"""Studies of the claims in Orbanz's slides, one module for each claim."""
