- ansible.builtin.file:
    path: /var/lib/{{ item }}
    state: directory
  loop: [cache, spool]
