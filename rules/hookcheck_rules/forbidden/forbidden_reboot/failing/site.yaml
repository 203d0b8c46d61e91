- hosts: all
  become: true
  tasks:
    - name: Load the new kernel
      ansible.builtin.reboot:
