- hosts: all
  become: true
  tasks:
    - name: Ask for a reboot
      ansible.builtin.copy:
        dest: /run/day2/reboot-required
        content: a new kernel is installed
