description: The posterior mean of the edge probabilities
_target_: clsverify.inference.posterior.estimator:posterior_mean
