"""What a study declares: checks, rules, and estimates with Monte Carlo error."""
