apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfiguration
metadata:
  name: motd
  namespace: team
spec:
  machineSelector:
    matchLabels:
      example.com/motd: "true"
  configs:
    - module: mtod
      moduleVersion: 1.1.0
      values:
        text: Welcome
