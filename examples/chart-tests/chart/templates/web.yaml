apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  {{- $kept := dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace .Release.Name) }}
  password: {{ .Values.password | b64enc | default $kept | default (randAlphaNum 16 | b64enc) | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: {{ required "set an image" .Values.image }}
          securityContext: {runAsNonRoot: true}
          envFrom:
            - secretRef: {name: {{ .Release.Name }}}
