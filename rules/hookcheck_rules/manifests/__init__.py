"""What Argo CD silently skips, or cannot finish."""
