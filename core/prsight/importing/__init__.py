"""Joins what the readers return into a study."""
