# nginx caches, and routes by mesh name. Point clients, or an Ingress, at this Service.
apiVersion: v1
kind: Service
metadata:
  name: facetd
spec:
  selector: {app.kubernetes.io/name: facetd-router}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetd-router
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: facetd-router}
  template:
    metadata:
      labels: {app.kubernetes.io/name: facetd-router}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginx:stable-alpine
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          readinessProbe:
            tcpSocket: {port: http}
          lifecycle:
            preStop:
              exec: {command: [sleep, "8"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nginx, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: facetd-router}
        - name: tmp
          emptyDir: {}
