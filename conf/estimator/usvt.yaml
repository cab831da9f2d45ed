description: Universal singular value thresholding; returns edge probabilities
_target_: clsverify.inference.low_rank.usvt:usvt
