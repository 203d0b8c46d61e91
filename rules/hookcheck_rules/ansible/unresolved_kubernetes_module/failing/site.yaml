- hosts: localhost
  gather_facts: false
  tasks:
    - k8s_log:
        namespace: shop
        name: web-0
