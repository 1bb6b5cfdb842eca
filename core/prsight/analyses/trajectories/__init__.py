"""How measures change over time."""
