- hosts: all
  vars:
    disks: [{name: sdb, fast: false}]
  tasks:
    - name: Configure the cache
      ansible.builtin.copy:
        dest: /etc/cache.conf
        content: "size=10G\n"
        mode: "0644"
      when: disks | map(attribute='fast') | list
    - name: Report the disks
      ansible.builtin.debug:
        var: disks
      when: disks
