- name: Configure the node
  hosts: all
  tasks:
    - name: Make the spool directory
      ansible.builtin.file:
        path: /var/spool/relay
        state: dir
        owner: root
