"""Which hook runs when, where and to what effect, and why one never does."""
