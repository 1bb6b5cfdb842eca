"""Machine learning against the standard score, and ML-PRS as a score of its own."""
