#!/bin/sh
systemctl restart kubelet
