apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfigurationModules
metadata:
  name: mcc-modules
spec:
  modules:
    - name: motd
      version: 1.1.0
      url: https://modules.example.com/motd-1.1.0.tgz
      sha256sum: 88dd53a52a20e5e22a38028b4fdca091f61326bfe6f39e1b39298dad17762932
