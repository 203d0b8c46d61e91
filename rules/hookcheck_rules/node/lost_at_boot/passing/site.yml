- hosts: all
  become: true
  tasks:
    - community.general.modprobe: {name: br_netfilter}
    - ansible.builtin.copy: {dest: /etc/modules-load.d/bridge.conf, content: "br_netfilter\n", mode: "0644"}
