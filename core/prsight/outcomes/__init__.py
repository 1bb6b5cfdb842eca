"""Methods that relate a score to an outcome."""
