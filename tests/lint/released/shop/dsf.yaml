namespaces:
  shop: {}
apps:
  web:
    namespace: shop
    enabled: true
    chart: oci://registry.example.com/web
    version: 1.0.0
    hooks: {preInstall: hook.sh, postInstall: job.yaml, preUpgrade: reboot}
