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
      value:
        text: Welcome
