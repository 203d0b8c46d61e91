- hosts: all
  become: true
  tasks:
    - ansible.builtin.file: {path: /etc/motd.d/welcome, state: absent}
