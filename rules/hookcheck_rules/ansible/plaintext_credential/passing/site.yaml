- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        kind: Namespace
        name: shop
        api_key: "{{ lookup('env', 'CLUSTER_TOKEN') }}"
