- hosts: all
  tasks:
    - name: Ask whether the cache runs
      ansible.builtin.command: systemctl is-active cache
      register: unit
      changed_when: false
      failed_when: false
    - name: Configure the cache
      ansible.builtin.copy:
        dest: /etc/cache.conf
        content: "size=10G\n"
        mode: "0644"
      when: unit.stdout != 'active'
