# One NVIDIA GPU a pod, through the device plugin and the container toolkit. Never run on a GPU.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: daemons.yaml
