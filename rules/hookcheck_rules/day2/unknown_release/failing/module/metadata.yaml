name: demo
version: 1.0.0
playbook: main.yaml
