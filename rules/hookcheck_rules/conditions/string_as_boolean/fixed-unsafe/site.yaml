- hosts: all
  vars:
    use_cache: "false"
  tasks:
    - name: Configure the cache
      ansible.builtin.copy:
        dest: /etc/cache.conf
        content: "size=10G\n"
        mode: "0644"
      when: use_cache | bool
