- ansible.builtin.copy:
    dest: /etc/example.conf
    content: port=9100
  register: settings
- ansible.builtin.service:
    name: example
    state: restarted
  when: settings is changed
