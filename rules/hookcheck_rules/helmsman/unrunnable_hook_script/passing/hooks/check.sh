#!/bin/sh
kubectl get pods -n shop
