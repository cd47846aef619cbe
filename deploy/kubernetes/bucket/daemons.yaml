apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetd
spec:
  template:
    spec:
      containers:
        - name: facetd
          env:
            - {name: FACETD_MESH_URL, value: "s3://example-bucket/models"}
            # For a server other than Amazon's, add AWS_ENDPOINT_URL.
            - {name: AWS_REGION, value: us-east-1}
          envFrom:
            - secretRef: {name: facetd-bucket}
      volumes:
        # It holds the pod's shaders. An upload would reach one pod alone, and end with it.
        - name: data
          persistentVolumeClaim: null
          emptyDir: {}
