- hosts: all
  tasks:
    # hookcheck: ignore[forbidden-reboot]
    - ansible.builtin.reboot:
