description: Uniform in volume
_target_: clsverify.models.densities:uniform
