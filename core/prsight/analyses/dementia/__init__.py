"""Odds, hazards and risks of dementia, and of amyloid positivity."""
