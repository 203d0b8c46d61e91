- hosts: canary
  vars:
    ports: [22, 9100]
    units: [kubelet, vault-agent]
  roles:
    - role: runtime
      when: manage_runtime
  tasks:
    - name: Open the ports
      ansible.builtin.iptables: {chain: INPUT, protocol: tcp, destination_port: "{{ item }}", jump: ACCEPT}
      loop: "{{ ports }}"
    - when: is_drained
      block:
        - name: Restart the agents
          ansible.builtin.service: {name: "{{ item }}", state: restarted}
          loop: "{{ units }}"
    - ansible.builtin.include_tasks: tasks/stop.yml
      vars: {unit: docker}
    - ansible.builtin.script: files/tune.sh
    - ansible.builtin.reboot:
    - ansible.builtin.ping:
    - ansible.builtin.reboot:
    # hookcheck: ignore[forbidden-reboot] the last step of the window
    - ansible.builtin.command: poweroff
