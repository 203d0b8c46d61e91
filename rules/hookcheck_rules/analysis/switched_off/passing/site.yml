- hosts: workers
  vars:
    bounce_agent: false
  tasks:
    - name: Restart the agent
      ansible.builtin.service:
        name: node-exporter
        state: restarted
      when: bounce_agent
