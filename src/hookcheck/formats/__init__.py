"""Loaders: each recognises one format and says which hooks it holds and when they fire."""
