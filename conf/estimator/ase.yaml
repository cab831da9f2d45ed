description: Adjacency spectral embedding; returns edge probabilities
_target_: clsverify.inference.low_rank.ase:ase
