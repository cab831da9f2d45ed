description: The logit falls linearly with distance
_target_: clsverify.models.links:Logistic
