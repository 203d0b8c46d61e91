apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
spec:
  hosts:
    - role: controller+worker
      ssh: {address: node1.example.invalid}
  k0s:
    config:
      spec:
        network: {provider: calico}
