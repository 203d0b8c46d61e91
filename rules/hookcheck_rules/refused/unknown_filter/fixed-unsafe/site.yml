- name: Configure the node
  hosts: all
  tasks:
    - name: Show the name
      ansible.builtin.debug:
        msg: "{{ inventory_hostname | lower }}"
