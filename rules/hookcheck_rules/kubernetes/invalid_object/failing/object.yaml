apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  labels:
    version: 1.4
spec:
  template:
    spec:
      restartPolicy: Always
      containers:
        - name: migrate
          image: registry.example.com/shop:1.4
          imagePulPolicy: IfNotPresent
