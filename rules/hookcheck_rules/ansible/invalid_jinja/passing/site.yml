- hosts: all
  tasks:
    - name: Greet on Debian
      ansible.builtin.copy:
        dest: /etc/motd
        content: Welcome
        mode: "0644"
      when: ansible_os_family == 'Debian'
