"""The nodes of a case, made ready for its hooks."""
