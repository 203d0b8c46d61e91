- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info:
        api_version: batch/v1
        kind: Job
        namespace: shop
        name: migrate
        wait: true
        wait_condition: {type: Complete}
