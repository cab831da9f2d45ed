description: Uniform in direction, with another radial law
_target_: clsverify.models.densities:quasi_uniform
