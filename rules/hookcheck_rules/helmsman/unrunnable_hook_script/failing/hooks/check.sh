kubectl get pods -n shop
