"""Mistakes in shell code, wherever it is."""
