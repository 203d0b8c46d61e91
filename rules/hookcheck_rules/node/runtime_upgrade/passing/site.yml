- hosts: all
  become: true
  tasks:
    - ansible.builtin.apt: {name: containerd.io, state: present}
