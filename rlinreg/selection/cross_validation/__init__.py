"""`cv_glm`: the cross-validated error of one model."""
