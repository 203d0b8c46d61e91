helmRepos:
  example: https://charts.example.com
namespaces:
  shop:
apps:
  web:
    namespace: kube-system
    enabled: true
    chart: example/web
    version: "1.10"
    hooks:
      preDelete: kubectl get pods -n kube-system
