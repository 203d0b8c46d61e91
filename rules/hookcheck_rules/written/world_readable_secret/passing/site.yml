- hosts: all
  tasks:
    - ansible.builtin.copy:
        src: /etc/kubernetes/admin.conf
        dest: /etc/agent/kubeconfig
        remote_src: true
        mode: "0600"
