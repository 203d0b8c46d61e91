- hosts: all
  vars:
    cache: {update: false}
  tasks:
    - name: Configure the cache
      ansible.builtin.copy:
        dest: /etc/cache.conf
        content: "size=10G\n"
        mode: "0644"
      when: cache['update']
