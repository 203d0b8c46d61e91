# Café opening hours
- hosts: all
  tasks:
    - ansible.builtin.ping:
