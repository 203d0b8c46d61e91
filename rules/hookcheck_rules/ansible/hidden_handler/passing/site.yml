- hosts: all
  tasks:
    - name: Choose the time server
      ansible.builtin.copy:
        dest: /etc/chrony/conf.d/site.conf
        content: "server time.example.com iburst\n"
        mode: "0644"
      notify: Restart chrony
  handlers:
    - name: Restart chrony
      ansible.builtin.service:
        name: chrony
        state: restarted
    - name: Restart rsyslog
      ansible.builtin.service:
        name: rsyslog
        state: restarted
