"""All that depends on how JAX and XLA behave."""
