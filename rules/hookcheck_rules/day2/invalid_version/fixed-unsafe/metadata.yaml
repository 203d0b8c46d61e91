name: motd
version: 1.1.0
playbook: main.yaml
