- hosts: all
  tasks:
    - ansible.builtin.shell: |
        again() { again; }
        again
