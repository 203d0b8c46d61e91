"""Rules for openFuyao scripts."""
