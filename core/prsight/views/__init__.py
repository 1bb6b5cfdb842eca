"""One question each: its answer, figure and table."""
