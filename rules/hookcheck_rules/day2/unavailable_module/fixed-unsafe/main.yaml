- hosts: all
  become: true
  tasks:
    - ansible.builtin.systemd:
        daemon_reload: true
