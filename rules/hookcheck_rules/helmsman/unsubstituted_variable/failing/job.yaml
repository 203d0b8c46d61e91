apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: localhost/hookcheck/busybox:${TAG}
          command: ["sh", "-c", "echo migrated"]
