apiVersion: v1
kind: Service
metadata:
  name: openbrain
spec:
  # For uploads. An ingress controller that calls the pods itself needs its own sticky sessions.
  sessionAffinity: ClientIP
  ports:
    - name: http
      port: 80
      targetPort: http
