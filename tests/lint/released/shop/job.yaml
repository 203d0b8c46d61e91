apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data: {b: 1}
