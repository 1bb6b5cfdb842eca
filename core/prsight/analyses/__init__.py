"""Selects from a study, calls the methods and stores the results."""
