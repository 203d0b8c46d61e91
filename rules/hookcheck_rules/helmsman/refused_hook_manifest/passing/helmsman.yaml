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
      preUpgrade: job.yaml
      successCondition: Complete
      deleteOnSuccess: true
