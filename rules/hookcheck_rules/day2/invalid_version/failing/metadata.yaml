name: motd
version: v1.1.0
playbook: main.yaml
