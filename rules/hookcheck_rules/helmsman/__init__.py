"""Rules for Helmsman desired state files."""
