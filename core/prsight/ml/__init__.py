"""Methods that compare machine-learning scores with standard ones."""
