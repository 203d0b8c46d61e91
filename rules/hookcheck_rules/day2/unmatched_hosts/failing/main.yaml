- hosts: workers
  become: true
  tasks:
    - ansible.builtin.ping:
