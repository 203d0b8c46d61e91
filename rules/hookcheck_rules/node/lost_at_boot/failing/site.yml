- hosts: all
  become: true
  tasks:
    - community.general.modprobe: {name: br_netfilter}
