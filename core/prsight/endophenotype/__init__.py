"""Methods that train biomarker-based scores."""
