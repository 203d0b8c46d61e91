- hosts: all
  vars:
    greeting: Welcome
  tasks:
    - name: Greet
      ansible.builtin.copy:
        dest: /etc/motd
        content: "{{ greeting | default('Hello') }}"
        mode: "0644"
