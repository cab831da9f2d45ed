description: An edge exactly when the distance is below the threshold
_target_: clsverify.models.links:Step
