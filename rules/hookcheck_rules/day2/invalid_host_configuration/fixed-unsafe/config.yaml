apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfiguration
metadata:
  name: motd
  namespace: team
spec:
  machineSelector: {}
  configs:
    - module: motd
      moduleVersion: 1.1.0
      values:
        text: Welcome
---
apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfiguration
metadata:
  name: motd-edge
  namespace: team
spec:
  machineSelector:
    matchLabels:
      example.com/edge: "true"
  configs:
    - module: motd
      moduleVersion: 1.1.0
      values:
        text: Welcome to the edge
