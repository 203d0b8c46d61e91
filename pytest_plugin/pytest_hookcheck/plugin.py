"""Inert without `--hookcheck`."""
