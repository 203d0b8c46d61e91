- hosts: all
  become: true
  tasks:
    - ansible.builtin.import_tasks: tasks/motd.yaml
