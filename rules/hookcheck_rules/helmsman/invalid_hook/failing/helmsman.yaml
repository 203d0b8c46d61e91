helmRepos:
  example: https://charts.example.com
namespaces:
  shop:
apps:
  web:
    namespace: shop
    enabled: true
    chart: example/web
    version: "1.10"
    hooks:
      postinstall: kubectl get pods -n shop
      preUpgrde: backup.yaml
      preInstall: backup.yaml
      successCondition: Complete
      successTimeout: 90
      deleteOnSuccess: "true"
