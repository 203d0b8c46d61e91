- name: Write the message of the day
  ansible.builtin.copy:
    dest: /etc/motd
    content: "Managed by the platform team\n"
    mode: "0644"
