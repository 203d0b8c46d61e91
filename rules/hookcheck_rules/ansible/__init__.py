"""Rules for the Kubernetes tasks of Ansible code, in any format."""
