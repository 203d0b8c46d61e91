- name: Make the state directory
  ansible.builtin.file:
    path: /var/lib/example
    state: directory
