"""Estimators, and the bracket of Γ_n."""
