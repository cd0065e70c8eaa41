"""Certificates: a fit with the witnesses that let anyone check it from its rows."""
