"""What a case puts in the cluster before any hook runs."""
