- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        host: https://api.example.test
        state: patched
        definition: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - kubernetes.core.k8s_info:
        kind: Namespace
