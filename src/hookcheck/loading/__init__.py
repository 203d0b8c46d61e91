"""What the loaders of formats have in common."""
