"""Rules about the files that a hook writes."""
