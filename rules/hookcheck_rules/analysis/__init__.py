"""What the analysis has to say about any hook."""
