{{- $old := lookup "v1" "Secret" .Release.Namespace "database" }}
apiVersion: v1
kind: Secret
metadata:
  name: database
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $old }}
