"""Distributions, and numbers that are only known once some are drawn or supplied."""
