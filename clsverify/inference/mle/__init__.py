"""The maximum-likelihood embedding; docs/architecture.md has a diagram of its stages."""
