description: Concentrated about the origin
_target_: clsverify.models.densities:gaussian
