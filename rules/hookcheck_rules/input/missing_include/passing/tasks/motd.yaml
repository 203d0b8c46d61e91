- ansible.builtin.copy:
    dest: /etc/motd
    content: "Managed node: do not edit"
