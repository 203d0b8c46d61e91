apiVersion: v1
kind: Secret
metadata:
  name: database
data:
  password: {{ randAlphaNum 24 | b64enc }}
