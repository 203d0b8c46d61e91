name: motd
version: "1.1"
playbook: main.yaml
