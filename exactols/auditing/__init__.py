"""Measuring floating-point least-squares solvers against exact answers."""
