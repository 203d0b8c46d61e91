- hosts: all
  vars:
    debug_agent: false
  tasks:
    - ansible.builtin.template:
        src: agent.json.j2
        dest: /etc/agent/agent.json
        mode: "0644"
    - ansible.builtin.copy:
        dest: /etc/systemd/system/agent.service
        content: |
          [Service]
          ExecStart=/bin/sleep infinity
        mode: "0644"
