- name: Configure the node
  hosts: all
  tasks:
    - name: Set the time zone
      community.general.timezone:
        name: UTC
