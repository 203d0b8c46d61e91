name: motd
playbook: main.yaml
