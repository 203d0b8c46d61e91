name: motd
playbook: main.yaml
docURL: https://docs.example.com/motd
description: Sets the message of the day
