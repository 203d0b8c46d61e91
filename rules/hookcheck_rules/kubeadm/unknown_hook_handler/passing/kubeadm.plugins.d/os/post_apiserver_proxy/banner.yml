- ansible.builtin.copy:
    dest: /etc/haproxy/banner.txt
    content: Managed by Ansible
  notify: Reload HAProxy
