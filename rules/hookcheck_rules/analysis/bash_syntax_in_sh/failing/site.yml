- hosts: all
  tasks:
    - ansible.builtin.shell: |
        set -o pipefail
        uname -r | tr -d .
