apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Values.label }}}
  template:
    metadata:
      labels: {app: {{ .Values.label }}}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
