# Needs an image of your own, and a Secret:
#   kubectl -n facetd create secret generic facetd --from-literal "token=$(openssl rand -hex 32)"
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: facetd # daemons.conf names it too.
resources:
  - namespace.yaml
  - daemons.yaml
  - scaling.yaml
  - router.yaml
  - ../../nginx
configMapGenerator:
  - name: facetd-router
    behavior: merge
    files: [daemons.conf]
images:
  - name: facetd
    newName: registry.example/facetd
    newTag: 0.1.0
