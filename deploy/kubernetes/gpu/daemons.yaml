apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetd
spec:
  strategy:
    # A cluster may have no spare GPU for a new pod until an old one has gone.
    rollingUpdate: {maxUnavailable: 1}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: facetd
          env:
            - {name: FACETD_DEVICE, value: gpu}
            # The toolkit mounts the driver's EGL libraries only for "graphics".
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "graphics,utility"}
          resources:
            limits: {nvidia.com/gpu: 1}
