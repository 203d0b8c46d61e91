- hosts: workers
  roles: [runtime]
  tasks:
    - ansible.builtin.import_tasks: tasks/stop.yml
      vars: {unit: containerd}
    - name: Note the run
      ansible.builtin.shell: |
        echo tuned >> /etc/motd
        if [ -e /run/reboot-required ]; then
          reboot
        fi
