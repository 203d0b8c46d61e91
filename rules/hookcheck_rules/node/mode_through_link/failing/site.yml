- hosts: all
  become: true
  tasks:
    - ansible.builtin.file: {src: /opt/app/bin/app, dest: /usr/local/bin/app, state: link, mode: "0777"}
