- name: Configure the node
  hosts: all
  tasks:
    - name: Set the time zone
      ansible.posix.timezone:
        name: UTC
