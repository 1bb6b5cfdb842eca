"""Each learner fits once for as many grid points as it can, and returns a predictor of them all."""
