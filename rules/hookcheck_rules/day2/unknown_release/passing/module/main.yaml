- hosts: all
  tasks:
    - name: Reach the machine
      ansible.builtin.ping:
