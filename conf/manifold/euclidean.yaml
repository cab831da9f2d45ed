description: A ball in flat space
_target_: clsverify.geometry.euclidean:Euclidean
