- hosts: all
  become: true
  tasks:
    - ansible.builtin.copy: {dest: /etc/app.conf, content: "workers=8\n", mode: "0644"}
