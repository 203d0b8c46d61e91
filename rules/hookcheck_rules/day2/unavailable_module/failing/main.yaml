- hosts: all
  become: true
  tasks:
    - ansible.builtin.systemd_service:
        daemon_reload: true
