"""Runs charts with real helm: alone, and for any platform that installs them."""
