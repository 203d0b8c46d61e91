"""Parsers that keep positions. They know nothing of formats or of policy."""
