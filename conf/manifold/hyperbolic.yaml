description: A ball in hyperbolic space, from two dimensions
_target_: clsverify.geometry.hyperbolic:Hyperbolic
