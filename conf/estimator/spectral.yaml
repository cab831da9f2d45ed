description: The spectral start, not refined
_target_: clsverify.inference.mle.estimator:spectral_fit
