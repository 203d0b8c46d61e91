"""A lint of a part of a project: which bundles it is about, and which others bear on it."""
