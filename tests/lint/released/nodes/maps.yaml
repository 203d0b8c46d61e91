apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-config-node-192.0.2.1, namespace: user-system}
data:
  config.json: |
    {"scripts": [{"scriptName": "a.sh", "order": 1}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a.sh
  namespace: user-system
  labels: {bke.preprocess.script: "true"}
data:
  a.sh: |
    set -e
    systemctl restart containerd
