- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_log:
        namespace: shop
        name: web-0
