"""The bounds of the papers as formulas."""
