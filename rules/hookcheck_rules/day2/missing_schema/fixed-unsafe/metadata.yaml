name: motd
version: 1.0.0
playbook: main.yaml
valuesJsonSchema: schemas.json
