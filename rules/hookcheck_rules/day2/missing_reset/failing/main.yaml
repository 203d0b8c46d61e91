- hosts: all
  become: true
  tasks:
    - ansible.builtin.lineinfile:
        path: /etc/motd
        line: '# Managed'
