name: motd
version: 1.0.0
playbook: main.yaml
docURL: https://docs.example.com/motd
description: Sets the message of the day
