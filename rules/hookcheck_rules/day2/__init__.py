"""Rules for Mirantis day-2 modules."""
