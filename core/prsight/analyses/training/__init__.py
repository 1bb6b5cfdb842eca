"""Training the biomarker-based scores."""
