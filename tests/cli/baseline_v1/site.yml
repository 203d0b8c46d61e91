- hosts: all
  tasks:
    - name: Restart the runtime
      ansible.builtin.service:
        name: containerd
        state: restarted
    - name: Finish
      ansible.builtin.shell: |
        if [ -e /run/reboot-required ]; then
          reboot
        fi
