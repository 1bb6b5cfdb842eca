"""A study on disk: its schema, tables, scores and stored results."""
