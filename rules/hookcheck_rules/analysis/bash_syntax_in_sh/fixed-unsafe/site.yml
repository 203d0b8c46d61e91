- hosts: all
  tasks:
    - ansible.builtin.shell: |
        set -o pipefail
        uname -r | tr -d .
      args:
        executable: /bin/bash
