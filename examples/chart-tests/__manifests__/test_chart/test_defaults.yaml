---
# Source: web/templates/web.yaml
apiVersion: v1
kind: Secret
metadata:
  name: release
data:
  password: "<masked>"
---
# Source: web/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: release
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
          securityContext: {runAsNonRoot: true}
          envFrom:
            - secretRef: {name: release}
