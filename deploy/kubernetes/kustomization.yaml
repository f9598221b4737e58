apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openbrain
labels:
  - pairs:
      app.kubernetes.io/name: openbrain
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - ingress.yaml
configMapGenerator:
  - name: openbrain
    files:
      - config.toml
images:
  - name: openbrain
    newName: registry.example/openbrain
    newTag: 0.1.0
