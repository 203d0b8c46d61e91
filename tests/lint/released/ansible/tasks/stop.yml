- name: Stop the unit
  ansible.builtin.service: {name: "{{ unit }}", state: stopped}
