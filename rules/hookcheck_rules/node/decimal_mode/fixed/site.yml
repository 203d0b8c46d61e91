- hosts: all
  become: true
  tasks:
    - ansible.builtin.file: {path: /etc/app, state: directory, mode: "0755"}
