apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: openbrain
spec:
  tls:
    - hosts: [brain.example]
      secretName: openbrain-tls
  rules:
    - host: brain.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: openbrain
                port:
                  name: http
