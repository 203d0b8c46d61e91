name: cache
version: 1.0.0
playbook: main.yaml
valuesJsonSchema: schema.json
