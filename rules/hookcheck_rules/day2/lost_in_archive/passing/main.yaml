- hosts: all
  become: true
  tasks:
    - ansible.builtin.copy:
        src: greet
        dest: /run/greet
        mode: "0644"
