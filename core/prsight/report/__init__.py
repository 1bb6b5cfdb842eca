"""The shareable HTML report."""
