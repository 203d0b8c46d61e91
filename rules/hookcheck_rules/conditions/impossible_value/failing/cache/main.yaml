- hosts: all
  tasks:
    - name: Remove the cache's settings
      ansible.builtin.file:
        path: /etc/cache.conf
        state: absent
      when: values.state | default('present') == 'absend'
