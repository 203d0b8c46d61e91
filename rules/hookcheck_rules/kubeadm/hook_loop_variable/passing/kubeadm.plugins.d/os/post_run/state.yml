- ansible.builtin.file:
    path: /var/lib/{{ leaf }}
    state: directory
  loop: [cache, spool]
  loop_control:
    loop_var: leaf
