"""Ansible inventories: hosts, groups and their variables. It needs no Jinja."""
