"""Reporters: they know layout, and nothing else."""
