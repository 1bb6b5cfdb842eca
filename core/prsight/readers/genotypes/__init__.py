"""Genotype files in: PLINK bed and pgen, VCF, BCF and BGEN."""
