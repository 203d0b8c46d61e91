"""Finds the bundles under some paths, and counts what it passes over."""
