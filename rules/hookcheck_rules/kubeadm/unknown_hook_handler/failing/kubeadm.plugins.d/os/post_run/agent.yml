- ansible.builtin.copy:
    dest: /etc/example.conf
    content: port=9100
  notify: Restart example
