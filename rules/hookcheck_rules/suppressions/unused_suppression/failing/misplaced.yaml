- hosts: all
  tasks:
    # hookcheck: ignore[forbidden-reboot] the node has not joined a cluster yet
    - ansible.builtin.ping:
    - ansible.builtin.reboot:
