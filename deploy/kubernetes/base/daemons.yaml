apiVersion: apps/v1
kind: Deployment
metadata:
  name: facetd
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: facetd}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: facetd}
    spec:
      automountServiceAccountToken: false
      # A Service named facetd would add FACETD_ variables, which is where settings are read from.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: facetd}
      containers:
        - name: facetd
          image: facetd
          env:
            - {name: FACETD_TOKEN_FILE, value: /etc/facetd/token}
            # Shared, so that only the first pod on each kind of node compiles the shaders.
            - {name: MESA_SHADER_CACHE_DIR, value: /var/lib/facetd/shaders}
          ports:
            - {name: http, containerPort: 8080}
          # The limits set the number of workers, and the memory budget.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 8Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            # The router needs a moment to learn that this pod is leaving.
            preStop:
              exec: {command: [sleep, "8"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/facetd}
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/facetd, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: facetd}
        - name: tmp
          emptyDir: {}
        - name: secrets
          secret: {secretName: facetd}
---
apiVersion: v1
kind: Service
metadata:
  name: facetd-daemons
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: facetd}
  ports:
    - {name: http, port: 8080}
---
# docs/store.md says what its file system must provide.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: facetd
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 25Gi}
