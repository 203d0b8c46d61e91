helmRepos:
  example: https://charts.example.com
namespaces:
  shop:
apps:
  web:
    namespace: shpo
    enabled: true
    chart: example/web
    version: "1.10"
    hooks:
      postInstall: kubectl get pods -n shop
