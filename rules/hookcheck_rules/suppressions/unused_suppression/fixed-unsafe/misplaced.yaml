- hosts: all
  tasks:
    - ansible.builtin.ping:
    - ansible.builtin.reboot:
