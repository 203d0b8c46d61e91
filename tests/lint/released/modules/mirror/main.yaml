- hosts: all
  tasks:
    - ansible.builtin.copy: {dest: /etc/mirror, content: "{{ values.uri }}"}
    - ansible.builtin.service: name=docker state=restarted
