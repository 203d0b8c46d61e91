- hosts: all
  become: true
  tasks:
    - name: Write the message of the day
      ansible.builtin.copy:
        dest: /etc/motd
        content: "Managed by the platform team\n"
        mode: "0644"
      when: values.enabled | default(true)
    - name: Remove the message of the day
      ansible.builtin.file:
        path: /etc/motd
        state: absent
      when: not values.enabled | default(true)
