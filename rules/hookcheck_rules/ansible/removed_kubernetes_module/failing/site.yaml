- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes:
        api_endpoint: api.example.test
        state: update
        inline_data: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - k8s_facts:
        kind: Namespace
