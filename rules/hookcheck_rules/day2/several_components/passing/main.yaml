- hosts: all
  become: true
  tasks:
    - ansible.builtin.lineinfile:
        path: /etc/ssh/sshd_config
        line: '# Managed'
        state: "{{ 'absent' if values.purge | default(false) else 'present' }}"
