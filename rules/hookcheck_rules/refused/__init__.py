"""What Ansible would refuse."""
