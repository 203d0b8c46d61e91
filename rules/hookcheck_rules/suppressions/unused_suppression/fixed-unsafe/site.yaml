- hosts: all
  tasks:
    - ansible.builtin.ping:
