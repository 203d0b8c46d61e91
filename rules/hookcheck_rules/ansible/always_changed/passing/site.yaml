- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_exec:
        namespace: shop
        pod: web-0
        command: cat /etc/hostname
      changed_when: false
