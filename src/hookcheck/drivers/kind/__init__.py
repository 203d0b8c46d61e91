"""A real Kubernetes cluster, made by kind."""
