- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        kind: Namespace
        name: shop
        apply: true
        server_side_apply: {field_manager: ansible}
