"""Each learner fits once for as many grid points as it can, and predicts one row a point."""
