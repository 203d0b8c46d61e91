- hosts: all
  become: true
  tasks:
    - name: Install jq
      ansible.builtin.apt:
        name: jq=1.6-2.1ubuntu3
        state: present
