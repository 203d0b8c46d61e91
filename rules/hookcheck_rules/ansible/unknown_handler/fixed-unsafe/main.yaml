- hosts: all
  become: true
  tasks:
    - ansible.builtin.lineinfile:
        path: /etc/motd
        line: '# Managed'
        state: "{{ 'absent' if values.purge | default(false) else 'present' }}"
      notify: Announce
  handlers:
    - name: Announce
      ansible.builtin.ping:
