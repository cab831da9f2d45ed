description: Maximum likelihood
_target_: clsverify.inference.mle.estimator:fit
