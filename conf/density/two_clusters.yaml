description: Two equal clusters one threshold apart
_target_: clsverify.models.densities:two_clusters
