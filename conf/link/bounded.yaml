description: The logit stays within logit_bound
_target_: clsverify.models.links:Bounded
