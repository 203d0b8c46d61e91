- hosts: all
  become: true
  tasks:
    - name: Install jq
      ansible.builtin.apt:
        name: jq
        state: latest
    - name: Install curl
      ansible.builtin.apt: name=curl state=latest
