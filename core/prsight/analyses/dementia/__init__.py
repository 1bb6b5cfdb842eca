"""Odds, hazards and risks of dementia or any other event, and of amyloid positivity."""
