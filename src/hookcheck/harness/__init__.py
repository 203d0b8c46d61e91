"""What a platform may use to call hooks in a node, and the trace that it hands back."""
