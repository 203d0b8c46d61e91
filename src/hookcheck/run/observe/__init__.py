"""Reads a node's state, and watches what is done to it."""
