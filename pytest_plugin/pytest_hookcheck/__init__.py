"""The pytest adapter of hookcheck."""
