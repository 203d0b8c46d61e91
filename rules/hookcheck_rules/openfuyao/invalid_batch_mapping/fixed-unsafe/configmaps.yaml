apiVersion: v1
kind: ConfigMap
metadata:
  name: preprocess-node-batch-mapping
  namespace: user-system
data:
  mapping.json: |
    {"192.0.2.11": "edge"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: preprocess-config-batch-edge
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
