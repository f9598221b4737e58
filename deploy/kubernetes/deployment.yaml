apiVersion: apps/v1
kind: Deployment
metadata:
  name: openbrain
spec:
  # More need sticky sessions at the ingress: a browser's upload stays on the pod where it began.
  replicas: 1
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: brain
          image: openbrain
          ports:
            - name: http
              containerPort: 8765
          env:
            - name: OPENBRAIN_DB_URL
              valueFrom:
                secretKeyRef:
                  name: openbrain-database
                  key: url
          # It answers only after upgrading the database, which can take minutes.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            failureThreshold: 120
          # Not /ready: restarting does not bring a database back.
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            # Its own volume, or mounting the file below would create this folder as root's.
            - {name: home, mountPath: /data/home}
            - {name: config, mountPath: /data/home/config.toml, subPath: config.toml}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap:
            name: openbrain
