apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfigurationModules
metadata:
  name: team-modules
spec:
  modules:
    - name: motd
      version: 1.1.0
      url: https://modules.example.com/motd-1.1.0.tgz
      sha256sum: abababababababababababababababababababababababababababababababab
