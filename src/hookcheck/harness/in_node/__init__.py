"""Ansible plugins that are sent to a node and run on its own Python. They import nothing from hookcheck."""
