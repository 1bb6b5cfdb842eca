"""Methods on genotypes."""
