description: Several clusters
_target_: clsverify.models.densities:mixture
