apiVersion: k0s.k0sproject.io/v1beta1
kind: ClusterConfig
spec:
  network: {provider: calico}
