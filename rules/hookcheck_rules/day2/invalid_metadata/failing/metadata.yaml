name: motd
playbook: main.yaml
docUrl: https://docs.example.com/motd
descripton: Sets the message of the day
