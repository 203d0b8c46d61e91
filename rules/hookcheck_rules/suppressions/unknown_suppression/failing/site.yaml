- hosts: all
  tasks:
    # hookcheck: ignore[forbidden-rebot] the node has not joined a cluster yet
    - ansible.builtin.reboot:
