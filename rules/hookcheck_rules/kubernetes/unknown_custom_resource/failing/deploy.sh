#!/bin/sh
kubectl apply -f object.yaml
