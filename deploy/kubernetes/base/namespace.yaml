apiVersion: v1
kind: Namespace
metadata:
  name: facetd
  labels:
    pod-security.kubernetes.io/enforce: restricted
