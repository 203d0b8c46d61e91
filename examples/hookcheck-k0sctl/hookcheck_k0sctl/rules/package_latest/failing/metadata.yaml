name: tools
version: 1.0.0
playbook: main.yaml
