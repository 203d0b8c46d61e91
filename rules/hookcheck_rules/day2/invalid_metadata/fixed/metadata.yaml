name: motd
playbook: main.yaml
docURL: https://docs.example.com/motd
descripton: Sets the message of the day
