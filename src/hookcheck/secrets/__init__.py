"""Finds secrets, and keeps them out of what lint and runs report."""
