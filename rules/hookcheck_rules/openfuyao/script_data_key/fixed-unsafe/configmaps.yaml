apiVersion: v1
kind: ConfigMap
metadata:
  name: preprocess-all-config
  namespace: user-system
data:
  config.json: |
    {"scripts": [
      {"scriptName": "prepare.sh", "order": 10}
    ]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prepare.sh
  namespace: user-system
  labels:
    bke.preprocess.script: "true"
data:
  prepare.sh: |
    #!/bin/sh
    set -e
    mkdir -p /var/lib/site
