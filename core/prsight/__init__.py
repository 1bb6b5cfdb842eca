"""PRSight: polygenic scores for Alzheimer's disease."""
