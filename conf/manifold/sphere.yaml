description: A whole sphere
_target_: clsverify.geometry.sphere:Sphere
