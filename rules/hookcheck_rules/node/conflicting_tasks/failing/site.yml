- hosts: all
  become: true
  tasks:
    - ansible.builtin.copy: {dest: /etc/app.conf, content: "workers=2\n", mode: "0644"}
    - ansible.builtin.lineinfile: {path: /etc/app.conf, regexp: ^workers=, line: workers=8}
