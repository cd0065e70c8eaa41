"""Least squares in exact arithmetic, with proofs."""
