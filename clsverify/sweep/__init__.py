"""Plans, runs and stores simulation studies."""
