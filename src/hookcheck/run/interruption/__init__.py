"""Records the steps of a run, and stops another run after one of them."""
