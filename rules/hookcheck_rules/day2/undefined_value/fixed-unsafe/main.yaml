- hosts: all
  become: true
  tasks:
    - ansible.builtin.debug:
        msg: "{{ values.text }}"
