# Models come from a bucket, so the pods share no volume. Needs the base's Secret, and:
#   kubectl -n facetd create secret generic facetd-bucket \
#     --from-literal AWS_ACCESS_KEY_ID=... --from-literal AWS_SECRET_ACCESS_KEY=...
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: daemons.yaml
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: facetd, namespace: facetd}
