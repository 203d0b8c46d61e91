- hosts: all
  become: true
  tasks:
    - ansible.builtin.ping:
