- hosts: workers
  vars:
    bounce_runtime: false
  tasks:
    - name: Restart the runtime
      ansible.builtin.service:
        name: containerd
        state: restarted
      when: bounce_runtime
