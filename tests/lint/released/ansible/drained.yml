- hosts: drained
  tasks:
    - ansible.builtin.reboot:
